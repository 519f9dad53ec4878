"""Fetching assets, and packaging and installing pipelines."""

# The recipes that give multilingual weights: those in the package, and new ones.
PRETRAINED, MULTILINGUAL = "pretrained", "multilingual"
# The recipe of the shipped segmenter, which gives no pipeline.
SEGMENTER = "segmenter"
