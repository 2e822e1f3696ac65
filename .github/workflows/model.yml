# Build once on Linux, show what a pull request changes, then check that very bundle on the
# processors that phones and users have.
# To copy it: set PROJECT and PHOTOS, and install the toolkit from its repository. For a skin model,
# give `toolkit evaluate` your checkpoint as --model, your manifest and the model that you ship
# today. Without one, take that step out.
name: Model

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  PROJECT: .github/toolkit.toml
  PHOTOS: study

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      TOOLKIT_CACHE: ${{ github.workspace }}/.toolkit-cache
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: mamba-org/setup-micromamba@v2
      - name: Install PyTorch without CUDA, which is several GB
        run: |
          pip install uv
          uv pip install --system --torch-backend cpu --constraint constraints.txt torch
      - run: pip install --constraint constraints.txt .
      # `build` itself knows which of these are stale. The rest of the cache may hold faces.
      - name: Keep converted models between runs
        uses: actions/cache@v4
        with:
          path: ${{ env.TOOLKIT_CACHE }}/converted-models
          key: converted-models-${{ github.sha }}
          restore-keys: converted-models-
      - run: toolkit build "$PROJECT" --out bundle
      - uses: actions/upload-artifact@v6
        with:
          name: bundle
          path: bundle
          if-no-files-found: error
      - name: Simulate a study, in place of your own photos
        run: toolkit simulate --out study --people 60 --photos 5 --seed 1
      - name: Check out what the pull request would change
        if: github.event_name == 'pull_request'
        uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      # A pull request that is meant to break the app's code adds --accept-break MODEL.
      - name: Show what it changes
        if: hashFiles(format('base/{0}', env.PROJECT)) != ''
        run: |
          toolkit build "base/$PROJECT" --out old
          toolkit diff old bundle --photos "$PHOTOS" --max-changed 0.05 \
            --junit diff.xml --markdown "$GITHUB_STEP_SUMMARY"
      - name: Show that the bundle is no worse than the old model
        run: >-
          toolkit evaluate bundle --against starter --data study/manifest.csv --no-worse-than 0.25
          --junit evaluation.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: junit-build
          path: |
            diff.xml
            evaluation.xml
      - run: toolkit setup gpu tflite-2.14
      - run: toolkit check bundle --on gpu --on tflite-2.14 --markdown "$GITHUB_STEP_SUMMARY"

  check:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04-arm
            options: --on arm-a76 --target tflite --target onnx --max-latency-ms 1
          # No budget here: a hosted Mac is a virtual machine that shares its GPU with other jobs.
          - runner: macos-26
            options: --on host
          - runner: windows-2025
            options: --on host --target tflite --target onnx --max-latency-ms 1
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            constraints.txt
            light/pyproject.toml
      - run: pip install --constraint constraints.txt ./light # no PyTorch, and no converter
      - uses: actions/download-artifact@v7
        with:
          name: bundle
          path: bundle
      - run: >-
          toolkit check bundle ${{ matrix.options }}
          --junit junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: junit-${{ matrix.runner }}
          path: junit.xml
