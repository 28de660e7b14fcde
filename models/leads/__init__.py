"""Leads: the pairs that an article's text suggests, where its headings do not."""
