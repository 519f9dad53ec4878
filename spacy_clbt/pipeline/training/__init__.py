"""Pipelines that learn: in `spacy train`, or by adapting, transferring and distilling."""
