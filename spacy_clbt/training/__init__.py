"""One training loop, and what is trained with it: adapting, distilling and the segmenters."""
