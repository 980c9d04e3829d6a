"""Reads tables, from delimited text or a workbook, in one pass and flat memory."""
