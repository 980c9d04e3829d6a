"""Wires sayso into hosts, and finds out whether it works there."""
