"""Training a transferred pipeline on its own parses of the parallel text."""
