"""Files on web servers and in mirrors of NLM."""
