<?xml version="1.0" encoding="utf-8"?>
<resources>
    <style name="Theme.SkinTone" parent="android:Theme.Material.Light.NoActionBar" />
</resources>
