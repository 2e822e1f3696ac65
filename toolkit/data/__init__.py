"""Manifests, folds, shade catalogues and the simulator."""
