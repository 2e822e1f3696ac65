"""What the terms in a report's tables mean."""

from collections.abc import Iterable

from toolkit.evaluation.report.tables import Table

TERMS = {
    "ΔE": "The distance between two colours in CIE L*a*b* (CIE76), where 1 can just be seen. By "
    "itself, the mean distance from the model's colour to the instrument's reading.",
    "CIEDE2000": "The same distance by a newer formula, which follows the eye more closely. It "
    "gives smaller figures, so compare it only with other CIEDE2000 figures.",
    "L*": "Lightness, from 0 for black to 100 for white. a* is redness, and b* yellowness.",
    "Bias": "The model's mean answer minus the instrument's. Above zero it is too light.",
    "Band": "One of six skin tones from very light to dark, by the individual typology angle.",
    "Coverage": "With each colour, the model gives ranges that should hold 50%, 90% and 95% of "
    "readings. This is the share that they do hold. A model with less is too sure.",
    "Flagged": "Photos on which the model says that it is unsure, so that the app shows a slider.",
    "After the slider": "The error that is left if the user sets the slider perfectly.",
    "Slider reaches": "Photos in which the slider is long enough to get to its best position.",
    "Angle": "Between the slider's direction and the real error. Lower is better.",
    "Log-likelihood": "How probable the model finds the true colour. Higher is better.",
    "AUC": "How well the model's doubt picks out the photos within ΔE 1. Chance is 0.5.",
    "AUROC": "How often a score trusts a right answer more than a wrong one. Chance is 0.5.",
    "Surest": "The share of photos on which the model has the least doubt.",
    "|Σ|": "The size of the model's doubt: the determinant of its covariance.",
    "Eq. 10": "The chance that the model gives itself of being within ΔE 1.",
    "Confidence": "The model's own learned score of whether its band is right.",
    "Maximum class probability": "The chance that the model gives its likeliest band.",
    "Best shade": "The shade that the manifest names as a person's match, in its column "
    "best_shade.",
    "Nearest shade": "The shade in the catalogue that is nearest to the instrument's reading.",
    "Rank": "The best shade's place in the list, where 1 is first. Apps rank by distance.",
    "Constant colour": "A baseline: the mean of other people's readings, for everybody.",
    "Cheek pixels": "A baseline: the cheeks' colour in the photo, corrected to the instrument on "
    "other people.",
    "Constant covariance": "A baseline: the model's colour, with the same doubt for every photo.",
    "Euler": "The method that phones run. It learns three sizes of doubt, and their directions.",
    "Isotropic": "A method that learns one size of doubt, with no direction.",
    "Cholesky": "A method that learns a whole covariance.",
    "Dropout": "A method that runs the network 100 times, with random parts off.",
    "Sampling-free": "A method that works out dropout's variance in one run.",
    "Against none": "The error above that of the method none, which has no measure of doubt.",
    "Repeat": "The mean ΔE between the answers for two photos of one person, over all such pairs.",
    "Spread": "The mean ΔE from each person's mean answer to the mean of them all.",
    "Pairs inside 90%": "Pairs of one person's photos that differ by no more than the model "
    "expects of 90% of them.",
    "Agreement": "The correlation, photo by photo, of the answer with the colour of the cheeks and "
    "forehead in that person's other photos, less each light's mean where the manifest names the "
    "light. In a studio, with the photo's own.",
    "SD": "The standard deviation of the answers.",
    "Darkest eighth": "The mean answer for the eighth of the photos whose skin looks darkest. "
    "Instruments read dark skin at about L* 40.",
}


def glossary(tables: Iterable[Table], methods: Iterable[str]) -> dict[str, str]:
    """The terms that name these methods, and these tables' rows and columns."""
    names = [*methods]
    for table in tables:
        names += table.title, *map(str, table.rows[0]), *(row[0].text for row in table.rows)
    text = "\n".join(names).casefold()
    return {term: meaning for term, meaning in TERMS.items() if term.casefold() in text}
