"""Fetching assets, and packaging and installing pipelines."""
