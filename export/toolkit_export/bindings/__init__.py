"""Typed Swift and Kotlin I/O, generated from a contract."""
