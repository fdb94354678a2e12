"""Delimited text and workbooks as a header and cells."""
