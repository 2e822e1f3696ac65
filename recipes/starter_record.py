"""Measure the starter on real photographs, and record the figures for its model card.

python -m recipes.starter_record MUCT_MANIFEST CFP_MANIFEST LONDON_INDEX

What is judged is the int8 TFLite file. The built-in finder finds every face. MUCT's manifest names
each photo's `light`, and London is a studio.
"""

import tempfile
from pathlib import Path

import typer

import toolkit
from recipes.public_photos import write_manifest
from toolkit.assets import STARTER_RECORD
from toolkit.data.manifest import EYES, read_manifest
from toolkit.evaluation.report.terminal import print_evaluation
from toolkit.shipping.starter import StarterRecord
from toolkit_export.base.records import write_record


def main(muct: Path, cfp: Path, london: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bundle = toolkit.export_model(target="tflite", precision="int8", out=folder / "bundle")
        unmarked = read_manifest(london, labelled=False).rows.drop(columns=[*EYES], errors="ignore")
        manifests = {
            "MUCT": muct,
            "CFP": cfp,
            "London": write_manifest(unmarked, folder / "london.csv"),
        }
        results = {
            name: toolkit.evaluate(bundle.folder, data=manifest, studio=name == "London")
            for name, manifest in manifests.items()
        }
    for result in results.values():
        print_evaluation(result)
    record = {
        "sha256": bundle.record.source_sha256,
        "real_lights": results["MUCT"].consistency,
        "agreement": {name: result.agreement for name, result in results.items()},
    }
    write_record(STARTER_RECORD, StarterRecord.model_validate(record), indent=None)


if __name__ == "__main__":
    typer.run(main)
