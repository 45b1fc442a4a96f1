"""Training a model on stories. Prediction imports nothing from here."""
