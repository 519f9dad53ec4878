"""Corpus readers, training callbacks, and assembling a pipeline."""
