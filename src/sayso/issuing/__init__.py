"""Turns a result into a signed, stored receipt, and verifies one."""
