"""Runs what a project accepts work by: declared checks, plans, conditions and the gate."""
