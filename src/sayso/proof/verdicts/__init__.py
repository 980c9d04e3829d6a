"""The four checks, each worked out from the trials."""
