"""Parallel forms of an exam, from a bank and a blueprint."""
