"""Training a small encoder and a small parser on what a large pipeline makes of many languages."""
