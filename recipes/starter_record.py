"""Measure the starter on real photographs, and record the figures for its model card.

python -m recipes.starter_record MUCT_MANIFEST LONDON_INDEX FAIRFACE_INDEX...

What is judged is the int8 TFLite file. The built-in detector finds the faces of MUCT and London.
"""

import tempfile
from pathlib import Path

import typer

import toolkit
from export.base.records import write_record
from recipes.public_photos import split_fairface, write_manifest
from toolkit.assets import STARTER_RECORD
from toolkit.data.manifest import EYES, read_manifest
from toolkit.evaluation.report.terminal import print_evaluation
from toolkit.shipping.starter import StarterRecord


def main(muct: Path, london: Path, fairface: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bundle = toolkit.export_model(target="tflite", precision="int8", out=folder / "bundle")
        unmarked = read_manifest(london, labelled=False).rows.drop(columns=[*EYES], errors="ignore")
        manifests = {
            "MUCT": muct,
            "London": write_manifest(unmarked, folder / "london.csv"),
            "FairFace": write_manifest(split_fairface(fairface)[1], folder / "fairface.csv"),
        }
        results = {name: toolkit.evaluate(bundle.folder, data=m) for name, m in manifests.items()}
    for result in results.values():
        print_evaluation(result)
    record = {
        "sha256": bundle.record.source_sha256,
        "real_lights": results["MUCT"].consistency,
        "following": {name: result.following for name, result in results.items()},
    }
    write_record(STARTER_RECORD, StarterRecord.model_validate(record), indent=None)


if __name__ == "__main__":
    typer.run(main)
