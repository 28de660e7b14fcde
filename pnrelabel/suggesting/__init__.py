"""Suggest concepts for texts and citations that need not be in the store."""
