"""One module for each kind of claim. Each opens with its rules."""
