"""Writing a response word by word."""
