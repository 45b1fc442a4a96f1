"""What the training stories show: coverage, conflicts and nearest stories."""
