"""Behind the Client: making requests, starting and managing runs, and the state of the store."""
