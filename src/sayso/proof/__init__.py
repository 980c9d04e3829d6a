"""Runs the tests on variants of the tree, in a scratch copy, and compares the results test by test."""
