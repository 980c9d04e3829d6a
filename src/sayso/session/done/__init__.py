"""Holds a live session to the project's definition of done."""
