"""Cross-validation by story on public bots."""
