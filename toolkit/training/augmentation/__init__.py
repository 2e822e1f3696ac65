"""Other photographs of the same face, made a batch at a time on the training device.

Pictures are (n, 3, pixels) here: only a trunk's window, row by row.
"""
