"""Word alignment, fitting maps, and building a pipeline for a new language."""
