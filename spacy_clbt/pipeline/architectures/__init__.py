"""The registered Thinc models."""
