"""Finds, rules on and totals stored receipts."""
