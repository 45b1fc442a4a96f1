"""The story graph as a drawing, on which any page can lay marks and weights of its own."""
