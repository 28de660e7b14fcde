"""The base methods, which give weak labels: CO, ALO3 and DBM."""
