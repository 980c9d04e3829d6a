"""One run of the test command, read test by test."""
