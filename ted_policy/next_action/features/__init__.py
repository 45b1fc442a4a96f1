"""From dialogue states to the arrays that a network reads."""
