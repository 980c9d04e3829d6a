"""Gives the guard what it asks of a live session: the disk, git, the record and a model."""
