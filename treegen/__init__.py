"""treegen."""
