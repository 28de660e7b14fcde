"""The encoder: a BERT-family model that reads a label and an article. All of this needs torch."""
