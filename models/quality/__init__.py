"""How good labels are: tests, their measures, and the reasons to hold a run back."""
