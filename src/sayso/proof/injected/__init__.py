"""Files that run inside the tested program, under its interpreter. They are copied there, never imported here."""
