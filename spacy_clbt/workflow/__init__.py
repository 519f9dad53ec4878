"""Fetching assets, and packaging and installing pipelines."""

# The recipes that give multilingual weights: those in the package, and new ones.
PRETRAINED, MULTILINGUAL = "pretrained", "multilingual"
IDENTIFIER = "identifier"
# The recipes of the shipped segmenter and of the shipped small parser, which give no pipeline.
SEGMENTER, SMALL = "segmenter", "small"
