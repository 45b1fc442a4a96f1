"""The experiments of the response generation paper (arXiv 1909.05246)."""
