"""Agreement between real photos of one person, when a backdrop serves as the known surface.

python -m benchmarks.known_backdrop MANIFEST X,Y,W,H L,a,b [--model MODEL|BUNDLE]

Both rows are of the photos that get an answer with the surface marked.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

import toolkit
from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.agreement import measure_agreement, references
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.scoring import Predictions
from toolkit.predict.model import load_skin_model
from toolkit_export.base.console import track


def main(manifest: Path, rectangle: str, lab: str, model: Path | None = None) -> None:
    """Print a Markdown table."""
    loaded, surface = load_skin_model(model), toolkit.Reference.parse(rectangle, lab)
    faces = load_faces(read_manifest(manifest, labelled=False))
    marked, reasons = np.full((len(faces), 3), np.nan), []
    for place, image in enumerate(track(list(faces.rows["image"]), "Reading the backdrop")):
        try:
            marked[place] = loaded.predict(image, reference=surface).lab
        except toolkit.RefusedError as error:
            reasons.append(error.reason.value)
    answered = np.isfinite(marked[:, 0])
    kept = faces.subset(answered)
    expected = references(kept, studio=False)

    print("| Backdrop | Agreement in L* | a* | b* | Darkest eighth's L* | Two lights, ΔE |")
    print("|---|---|---|---|---|---|")
    unmarked = loaded.run(faces.crops(slice(None)))["lab"]
    for name, answers in ("Unmarked", unmarked), ("Marked", marked):
        scores = measure_agreement(expected, answers[answered], studio=False).overall
        repeat = measure_consistency(kept, Predictions(answers[answered])).overall.repeat
        figures = scores.agreement_l, scores.agreement_a, scores.agreement_b, scores.darkest_eighth
        cells = (f"{one.value:.2f}" for one in (*figures, repeat) if one)
        print(f"| {name} | {' | '.join(cells)} |")
    print(
        f"\n{answered.mean():.0%} of {len(faces)} answered;",
        pd.Series(reasons).value_counts().to_dict(),
    )


if __name__ == "__main__":
    typer.run(main)
