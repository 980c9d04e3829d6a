"""The scratch copy. Nothing in it leads back to the user's files or installed packages for writing."""
