"""A pipeline for any language from the shipped weights, and what a PIPELINE names."""
