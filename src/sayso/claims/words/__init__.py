"""Claim words, as a table for each language."""
