"""What the benchmarks share. Their peer is Rasa's own policy, and finished runs are kept."""
