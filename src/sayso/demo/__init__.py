"""Scripted scenes through the real pipeline."""
