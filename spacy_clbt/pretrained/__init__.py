"""The shipped weights, and a pipeline for any language from them."""
