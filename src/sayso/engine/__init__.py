"""Joins the parts: a live session, an audit, a run of checks."""
