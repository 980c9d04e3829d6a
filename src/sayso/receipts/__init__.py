"""The receipt, its signature and its verification."""
