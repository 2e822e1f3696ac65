"""The default trunk's error against the paper-style ResNet's, on the same data and epochs.

python -m benchmarks.trunk_error MANIFEST
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.evaluation.intervals import mean_estimates
from toolkit.training.fitting import fit
from toolkit.training.plan import Plan, choose_recipe
from toolkit.training.sets import three_sets


def main(manifest: Path, epochs: int = 6) -> None:
    faces = load_faces(read_manifest(manifest))
    sets = three_sets(faces.rows, np.zeros(len(faces), bool), seed=0)
    training, calibration, test = map(faces.subset, sets)
    default = choose_recipe("default", epochs)
    errors = pd.DataFrame()
    for recipe in default, replace(default, trunk="resnet16", int8_share=0):
        mean = predict_checkpoint(fit(training, calibration, Plan(recipe)), test).mean
        errors[recipe.trunk] = np.linalg.norm(mean - test.lab, axis=1)
    errors["excess"] = (errors[default.trunk] - errors["resnet16"]) / errors["resnet16"].mean()
    estimates = mean_estimates(errors, test.rows["person"])
    print(f"Mean ΔE on {len(test):,} photos of unseen people, after {epochs} epochs:")
    for name, estimate in estimates.items():
        print(f"  {name:10}{estimate:{'+.1%' if name == 'excess' else '.2f'}}")


if __name__ == "__main__":
    typer.run(main)
