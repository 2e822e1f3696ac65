"""How good a model is: metrics, baselines, cross-validation and reports."""
