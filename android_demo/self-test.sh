#!/bin/sh
# Runs the self-test on every connected phone and judges each results file.
# Usage: [BUNDLE=FOLDER] android_demo/self-test.sh [OPTIONS FOR toolkit check]
set -eu
demo=$(cd "$(dirname "$0")" && pwd)
bundle=$(cd "${BUNDLE:-$demo/../build/demo}" && pwd)
outputs=$demo/app/build/outputs/connected_android_test_additional_output

gradle=$demo/gradlew
[ -x "$gradle" ] || gradle=$(command -v gradle) || {
  echo "gradle is not on the PATH. Install Gradle 8.13 and run this again." >&2
  exit 2
}

rm -rf "$outputs"
"$gradle" -p "$demo" -Pbundle="$bundle" :app:connectedDebugAndroidTest
status=0
for results in "$outputs"/*/*/*/results.json; do
  toolkit check "$bundle" --results "$results" "$@" || status=$?
done
exit "$status"
