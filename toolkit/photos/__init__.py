"""Decode a photo, find the face, align it, and advise on retaking it."""
