"""Plan files: reading, drafting, linting and comparing runs."""
