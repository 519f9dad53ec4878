"""Parsing corpora of any size in flat memory, on one machine or on many."""
