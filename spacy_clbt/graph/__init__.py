"""Graphs, CoNLL-U, label transforms, decoding and scoring. Needs neither spaCy nor torch."""
