#!/bin/sh
# Runs the self-test on one phone or simulator and judges the results file.
# Usage: [TEAM=ID] ios_demo/self-test.sh DESTINATION [OPTIONS FOR toolkit check]
set -eu
destination=${1:?"give an xcodebuild destination, such as 'platform=iOS,name=My iPhone'"}
shift
demo=$(cd "$(dirname "$0")" && pwd)
out=$demo/build/self-test

rm -rf "$out"
mkdir -p "$out/attachments"
xcodebuild test -quiet -project "$demo/SkinToneDemo.xcodeproj" -scheme SkinToneDemo \
  -destination "$destination" -resultBundlePath "$out/run.xcresult" \
  ${TEAM:+-allowProvisioningUpdates "DEVELOPMENT_TEAM=$TEAM"}
xcrun xcresulttool export attachments --path "$out/run.xcresult" --output-path "$out/attachments"
find "$out/attachments" -name '*.json' ! -name manifest.json -exec mv {} "$out/results.json" \;
toolkit check "$demo/../build/demo" --results "$out/results.json" "$@"
