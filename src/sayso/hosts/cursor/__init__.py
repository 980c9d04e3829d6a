"""Cursor. Its hook and shell executors run offline, and are tested. Its editor and CLI need an account, and are not."""
