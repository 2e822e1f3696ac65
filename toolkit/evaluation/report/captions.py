"""How to read each table."""

_CHANGE = (
    "A change below zero favours the new model. There is a verdict when the change is 0.1 or more "
    "and its whole interval is on one side of zero; a band needs stronger evidence and more people."
)
VERDICT = {
    "accuracy": f"Both models' mean error on the same photos. {_CHANGE}",
    "consistency": (
        "The ΔE between two photos of one person, with the new model scaled to the old one's "
        f"spread between people. {_CHANGE}"
    ),
}
NOTICED = (
    "What switching to the new model does, better or not: how far a photo's colour moves, and the "
    "change in the share of readings covered and of photos that get the slider."
)
SHADE_CHANGES = "These people would usually be offered another shade first than they are today."
ALL_PHOTOS = (
    "The model beside three simple baselines. Its ΔE should be below the first two's, its angle "
    "below the third's, and each coverage near the share in its name."
)
SLICES = (
    "Look for a row whose ΔE stands out. An L* bias above zero means answers that are too light, "
    "and flagged photos get the slider."
)
WRONG_BANDS = (
    "How well each score warns that the skin-tone band is wrong. An AUROC of 0.5 is chance and "
    "1 is perfect; in the last column lower is better."
)
REFERENCE = {False: "the skin in each person's other photos", True: "the skin in the same photo"}
AGREEMENT = (
    "A correlation: 1 is perfect, and a model that ignores the skin's colour gets little. An SD "
    "near 0 means one answer for everybody."
)
AGREEMENT_GROUPS = (
    "Agreement is lower among people who are alike. Near 0, the model does not tell them apart."
)
CONSISTENCY = (
    "A good model has a low repeat (one person, two photos) beside its spread (different people). "
    "Ignoring the skin's colour is steady too, so read this beside agreement."
)
CONSISTENCY_BANDS = "Look for a band with a high repeat. The spread within a band is always small."
CONSISTENCY_GROUPS = "Look for a group with a high repeat."
TABLE_2 = (
    "Lower is better for time, ΔE and angle, and higher for log-likelihood and AUC. The last three "
    "rows are baselines, which a method has to beat."
)
COVERAGE = (
    "An honest method's coverage is near the share in the column's name. The last column is the "
    "error that is left if the slider is set perfectly."
)
RECALL = "If a method knows when it is wrong, the error of its surest 25% is well below the others."
TABLE_3 = "How near the top each method puts the right shade. A rank of 1 is first."
ERROR_BY_BAND = "Read along a row: a fair method has about the same error in every band."
