"""Trunks, heads, the Gaussian's maths, the fused graph and checkpoints."""
