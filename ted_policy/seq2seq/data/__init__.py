"""From corpora and stories to words, examples and batches."""
