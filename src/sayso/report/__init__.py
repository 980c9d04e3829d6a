"""Views of receipts."""
