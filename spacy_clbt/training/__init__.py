"""Corpora, callbacks for `spacy train`, adapting and distillation."""
