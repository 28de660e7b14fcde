"""The method: plain functions on frozen dataclasses and arrays, with no SQL, Celery or terminal."""
