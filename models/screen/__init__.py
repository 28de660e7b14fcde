"""The screen: cheap signals for each pair, the decision made from them, and the rules beside it."""
