"""Fuzzes sayso's own readers, and looks for input that costs them more than linear time. See CONTRIBUTING.md."""
