"""From scores to trees, graphs and labels, in NumPy alone."""
