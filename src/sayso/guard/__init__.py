"""What may happen next. No I/O."""
