#!/bin/sh
# Runs the self-test on every connected phone and judges each results file.
# Usage: android_demo/self-test.sh [OPTIONS FOR toolkit check]
set -eu
demo=$(cd "$(dirname "$0")" && pwd)
bundle=$(cd "${BUNDLE:-$demo/../build/demo}" && pwd)
outputs=$demo/app/build/outputs/connected_android_test_additional_output

rm -rf "$outputs"
"$demo/gradlew" -p "$demo" -Pbundle="$bundle" :app:connectedDebugAndroidTest
status=0
for results in "$outputs"/*/*/*/results.json; do
  toolkit check "$bundle" --results "$results" "$@" || status=$?
done
exit "$status"
