"""A module for each step, which declares its STEP. A stage that is long has a module of its own beside it."""
