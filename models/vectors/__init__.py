"""Vectors for articles and labels, learnt from NLM's headings and from the concepts that articles mention."""
