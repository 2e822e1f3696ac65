"""The folder that an app developer receives, and its record."""
