"""Shell lines."""
