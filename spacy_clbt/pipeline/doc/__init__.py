"""Reading words from a Doc, writing analyses to it, and the extensions."""
