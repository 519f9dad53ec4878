"""The ACE search for the best concatenation of embeddings (Wang et al. 2021)."""
