"""Skin colour with oriented uncertainty."""
