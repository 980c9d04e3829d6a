"""Splits a message into passages, clauses and tagged words. It knows nothing of claims."""
