"""One module per file format: convert, quantize, and inspect the saved file."""
