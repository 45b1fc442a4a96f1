"""TensorFlow layers, encoders and losses. Nothing here knows about Rasa."""
