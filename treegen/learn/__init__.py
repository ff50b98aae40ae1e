"""Table → Tree."""
