"""Conversations as plain values, and what their structure shows. No Rasa, no TensorFlow."""
