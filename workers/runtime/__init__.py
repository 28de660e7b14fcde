"""The two ways to run items: in the command's own processes, or on Celery workers."""
