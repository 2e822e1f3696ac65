"""What can be checked of the platform builds without Gradle or Xcode."""

import os
import re
import shutil
import subprocess
import sys

import pytest

# Leaves two phones' results where the Android plugin does.
GRADLE = """#!/bin/sh
for phone in 'Pixel 8 - 15' 'SM-A156B - 14'; do
  folder="$2/app/build/outputs/connected_android_test_additional_output/debug/connected/$phone"
  mkdir -p "$folder" && echo "$phone" > "$folder/results.json"
done
"""
TOOLKIT = """#!/bin/sh
echo "$1 $3 $4 $5 $(cat "$6") $7 $(cat "$8")"
exit 1
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_android_self_test_judges_every_phone_in_one_check(repository, tmp_path):
    script = shutil.copy(repository / "android_demo/self-test.sh", tmp_path)
    for name, text in {"gradle": GRADLE, "toolkit": TOOLKIT}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    done = subprocess.run(
        [script, "--max-latency-ms", "5"],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "BUNDLE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    phones = "--results Pixel 8 - 15 --results SM-A156B - 14"
    assert done.stdout == f"check --max-latency-ms 5 {phones}\n"
    assert done.returncode == 1


def test_the_gpu_delegate_of_android_takes_every_operator_of_the_skin_model(starter_bundle):
    """By the delegate's own rules for operators and shapes, which LiteRT's analyser holds."""
    from ai_edge_litert._pywrap_analyzer_wrapper import ModelAnalyzer

    report = ModelAnalyzer(str(starter_bundle("int8") / "app/models/SkinTone.tflite"), True, True)
    assert "looks compatible with GPU delegate" in report, report


def test_workflow_builds_with_the_gradle_that_android_studio_picks(repository):
    wrapper = (repository / "android_demo/gradle/wrapper/gradle-wrapper.properties").read_text()
    (version,) = re.findall(r"gradle-([\d.]+)-bin", wrapper)
    assert f'gradle-version: "{version}"' in (repository / ".github/workflows/apps.yml").read_text()
