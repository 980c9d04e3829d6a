"""What was said, and its verdict. No I/O."""
