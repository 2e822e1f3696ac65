"""CPU seconds and peak memory of each command that does not train, on a small and a large input.

    python -m benchmarks.commands WORK PHOTOS [--network timm:resnet18.a1_in1k] [--only predict ...]

PHOTOS is a folder such as TensorFlow's flower_photos. WORK keeps the inputs, and what `simulate`
and `export` write for the other commands. Needs GNU time, and timm for the default network.
"""

import argparse
import csv
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pillow_heif
from matplotlib.cbook import get_sample_data
from PIL import Image

RUNS = {
    "simulate": ["--out few --people 12 --photos 2", "--out many --people 200"],
    "export": [
        "--target all --out skin --overwrite",
        "{network} --task classification --photos some --target all --out network --overwrite",
    ],
    "predict": [
        "small.jpg",
        "small.jpg --model skin",
        "large.jpg",
        "large.heic",
        "large.png",
        "large.jpg --model network",
    ],
    "import": [f"{s}.csv --photos {s}-people --out {s}-manifest.csv" for s in ("few", "many")],
    "evaluate": [f"--data {s}/manifest.csv --report report.html" for s in ("few", "many")],
    "check": ["skin", "network"],
    "bench": ["skin", "network"],
    "diff": ["skin skin --photos few", "skin skin --photos many", "network network --photos some"],
    "cache": ["list"],
}


def make_photos(photos: Path) -> None:
    """One portrait at 0.3 and at 48 megapixels, and 200 other photos."""
    small = Image.open(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
    small.save("small.jpg", quality=90)
    large = small.resize((6400, 7500))
    large.save("large.jpg", quality=90)
    large.save("large.png", compress_level=1)
    pillow_heif.from_pillow(large).save("large.heic", enc_params={"preset": "ultrafast"})
    Path("some").mkdir()
    for number, path in enumerate(sorted(photos.rglob("*.jpg"))[:200]):
        shutil.copy(path, f"some/{number}.jpg")


def make_sheet(study: str) -> None:
    """A simulated study as `import` takes it: readings, and a folder for each person."""
    readings = {}
    with Path(study, "manifest.csv").open(encoding="utf-8-sig") as manifest:
        for row in csv.DictReader(manifest):
            (folder := Path(f"{study}-people", row["person"])).mkdir(parents=True, exist_ok=True)
            shutil.copy(Path(study, row["image"]), folder)
            readings[row["person"]] = ",".join(row[key] for key in ("person", "L", "a", "b"))
    Path(f"{study}.csv").write_text("\n".join(["person,L,a,b", *readings.values()]))
    Path(f"{study}-manifest.csv").unlink(missing_ok=True)


def measured(arguments: str) -> str:
    """A row of the table. GNU time starts the command, which so inherits no size from here."""
    timed = ["/usr/bin/time", "--format", "%U %S %M", "--output", "usage"]
    done = subprocess.run(
        [*timed, sys.executable, "-m", "toolkit", *shlex.split(arguments)],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"toolkit {arguments} failed:\n{done.stderr}")
    user, system, kibibytes = map(float, Path("usage").read_text().split())
    return f"| `{arguments}` | {user + system:.2f} | {kibibytes * 1024 / 1e6:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--network", default="timm:resnet18.a1_in1k")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=[*RUNS])
    given = parser.parse_args()
    photos = given.photos.resolve()
    given.work.mkdir(exist_ok=True)
    os.chdir(given.work)
    os.environ["TOOLKIT_CACHE"] = str(Path("cache").resolve())
    shutil.rmtree("cache/aligned-faces", ignore_errors=True)
    if not Path("some").exists():
        make_photos(photos)
    print("| Command | CPU seconds | Peak MB |\n|---|---|---|")
    for command in given.only:
        if command == "import":
            make_sheet("few")
            make_sheet("many")
        for options in RUNS[command]:
            print(measured(f"{command} {options.format(network=given.network)}"), flush=True)


if __name__ == "__main__":
    main()
