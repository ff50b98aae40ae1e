"""Rule lists: the saved model, and the only input of every target."""
