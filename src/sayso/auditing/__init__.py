"""Judges past transcripts, on one core, many or a cluster."""
