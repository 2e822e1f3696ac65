"""Named arrays in, named arrays out, for each runtime."""
