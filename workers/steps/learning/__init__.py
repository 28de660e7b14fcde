"""Steps that build a dataset and train a model on it."""
