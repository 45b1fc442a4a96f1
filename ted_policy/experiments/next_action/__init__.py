"""The experiments of Dialogue Transformers (arXiv 1910.00486)."""
