"""The Hermes plugin."""
