# The real builds of both demo apps, against a freshly exported bundle.
name: Apps

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: apps-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash # naming it turns on pipefail

jobs:
  bundle:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install PyTorch without CUDA, which is several GB
        run: |
          pip install uv
          uv pip install --system --torch-backend cpu --constraint constraints.txt torch
      - run: pip install --constraint constraints.txt .
      - run: toolkit export --target all --shades toolkit/assets/shades.csv --out build/demo
      - uses: actions/upload-artifact@v6
        with:
          name: bundle
          path: build/demo
          if-no-files-found: error

  android:
    needs: bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: bundle
          path: build/demo
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: gradle/actions/setup-gradle@v5
        with:
          gradle-version: "8.13" # as in gradle-wrapper.properties
      - name: Build the app and its instrumented test
        run: gradle -p android_demo :app:assembleDebug :app:assembleDebugAndroidTest :app:assembleRelease
      - name: Check that the merged manifests have no INTERNET permission
        run: |
          aapt2=$(find "$ANDROID_HOME/build-tools" -name aapt2 | sort --version-sort | tail -n 1)
          for apk in android_demo/app/build/outputs/apk/{debug,release}/*.apk; do
            permissions=$("$aapt2" dump permissions "$apk")
            echo "$permissions"
            grep -q android.permission.CAMERA <<< "$permissions" # an empty list proves nothing
            if grep -q android.permission.INTERNET <<< "$permissions"; then
              echo "::error::$apk asks for the INTERNET permission."
              exit 1
            fi
          done
      - uses: actions/upload-artifact@v6
        with:
          name: android-apks
          path: |
            android_demo/app/build/outputs/apk/debug/*.apk
            android_demo/app/build/outputs/apk/androidTest/debug/*.apk
          if-no-files-found: error

  ios:
    needs: bundle
    runs-on: macos-26
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: bundle
          path: build/demo
      - name: Build the release for phones
        run: >-
          xcodebuild build -quiet -project ios_demo/SkinToneDemo.xcodeproj -scheme SkinToneDemo
          -configuration Release -destination generic/platform=iOS CODE_SIGNING_ALLOWED=NO
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt ./light
      - name: Run the self-test on a simulator and judge its results
        run: ios_demo/self-test.sh 'platform=iOS Simulator,name=iPhone 17'
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: ios-self-test
          path: ios_demo/build/self-test
