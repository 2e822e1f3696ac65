"""Several models from one file: reading it, reusing finished work, and one bundle of them all."""
