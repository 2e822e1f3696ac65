<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="48dp"
    android:height="48dp"
    android:viewportWidth="3"
    android:viewportHeight="3">
    <path android:fillColor="#E8C3A8" android:pathData="M0,0h1v3h-1z" />
    <path android:fillColor="#B07F5E" android:pathData="M1,0h1v3h-1z" />
    <path android:fillColor="#5B3C2E" android:pathData="M2,0h1v3h-1z" />
</vector>
