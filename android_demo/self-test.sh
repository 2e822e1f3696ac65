#!/bin/sh
# Runs the self-test on every connected phone and judges their results files.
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
# One check for all phones, so that no phone's exit code or report replaces another's.
for results in "$outputs"/*/*/*/results.json; do
  set -- "$@" --results "$results"
done
toolkit check "$bundle" "$@"
