"""Torch modules, their registered Thinc architectures, and the feature cache."""
