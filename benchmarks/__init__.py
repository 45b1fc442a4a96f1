"""Benchmarks of ted-policy beside Rasa's own components. Run them from the checkout."""
