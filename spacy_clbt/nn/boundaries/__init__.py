"""The learned segmenter, which finds words, tokens and sentences in text of any script."""
