"""Loads a checkpoint or a bundle; a photo in, a prediction out."""
