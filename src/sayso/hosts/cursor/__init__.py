"""Cursor, from its documented contract. Untested: it cannot be run without an account."""
