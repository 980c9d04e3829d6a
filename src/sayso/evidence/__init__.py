"""What happened, read from events. No I/O."""
