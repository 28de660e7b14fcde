"""Steps that label articles, measure the labels and publish them."""
