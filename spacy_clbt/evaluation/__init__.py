"""The official UD metrics, and scores for each kind of enhancement."""
