"""A word's lemma, from a treebank's words and a dictionary."""
