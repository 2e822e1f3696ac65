# Export once on Linux, then check that very bundle on the processors that phones and users have.
# To copy it: give `toolkit export` your checkpoint, give `toolkit evaluate` that checkpoint as
# --model, your manifest and the model that you ship today, and install the toolkit from its
# repository.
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

jobs:
  export:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Install PyTorch without CUDA, which is several GB
        run: |
          pip install uv
          uv pip install --system --torch-backend cpu --constraint constraints.txt torch
      - run: pip install --constraint constraints.txt .
      - run: toolkit export --target all --out bundle
      - uses: actions/upload-artifact@v6
        with:
          name: bundle
          path: bundle
          if-no-files-found: error
      - name: Simulate a study, in place of your own photos
        run: toolkit simulate --out study --people 60 --photos 5 --seed 1
      - name: Show that the bundle is no worse than the old model
        run: >-
          toolkit evaluate bundle --against starter --data study/manifest.csv --no-worse-than 0.25
          --junit evaluation.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: junit-evaluation
          path: evaluation.xml
      - run: toolkit setup gpu tflite-2.14
      - run: toolkit check bundle --on gpu --on tflite-2.14 --markdown "$GITHUB_STEP_SUMMARY"

  check:
    needs: export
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
