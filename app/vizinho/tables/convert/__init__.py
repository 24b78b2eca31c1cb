"""Converting cells to the values that their column stores."""
