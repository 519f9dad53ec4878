"""The shipped weights, in their compressed form."""
