"""Text and words in, analyses out. Nothing here knows a Doc or a Language."""
