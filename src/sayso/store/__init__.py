"""The SQLite store, and the redaction that comes before it."""
