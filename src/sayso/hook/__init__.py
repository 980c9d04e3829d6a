"""The hook client and its worker."""
