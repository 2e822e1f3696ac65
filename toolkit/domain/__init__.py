"""Bands, the contract, the prediction and its figures. Nothing here imports torch."""
