"""The spaCy components and the Doc extensions."""
