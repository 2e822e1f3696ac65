<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">Skin tone</string>
    <string name="welcome">Face a window, in even light. No picture leaves this phone.</string>
    <string name="take_selfie">Use the camera</string>
    <string name="pick_photo">Pick a photo</string>
    <string name="preview">Camera preview</string>
    <string name="measuring">Measuring. Look at the camera.</string>
    <string name="one_face">There are several faces. Show only yours.</string>
    <string name="finish_now">Finish now</string>
    <string name="working">Working</string>
    <string name="camera_denied">The app may not use the camera. Allow it in Settings, or pick a photo.</string>
    <string name="failed">That did not work: %1$s</string>
    <string name="several_faces">There are several faces. This is the largest.</string>
    <string name="disagree">The frames disagree. Start again with one face, in steady light.</string>
    <string name="your_colour">Your skin colour</string>
    <string name="lab">L* %1$.1f, a* %2$.1f, b* %3$.1f</string>
    <string name="uncertain">The estimate is uncertain. Slide until the colour matches your skin.</string>
    <string name="adjust">Adjust the colour</string>
    <string name="best_shades">Best shades</string>
    <string name="cooler">Cooler</string>
    <string name="best">Best match</string>
    <string name="warmer">Warmer</string>
    <string name="all_shades">Show all shades</string>
    <string name="nearest_shades">Show only the nearest</string>
    <string name="match">%1$s (ΔE %2$.1f)</string>
    <string name="nothing_close">No shade in this range is close. These come nearest.</string>
    <string name="web_colours">These shades were not measured: they are web colours, so the matches will be off.</string>
    <string name="no_shades">To list shades, export the bundle with --shades.</string>
    <string name="self_test">Run the self-test</string>
    <string name="judge">Judge the file with: toolkit check BUNDLE --results FILE</string>
    <string name="save_results">Save the results file</string>
</resources>
