"""Finding patterns in enhanced graphs."""
