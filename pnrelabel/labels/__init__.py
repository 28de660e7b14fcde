"""Behind the Client: looking at labels, comparing them and reviewing them."""
