"""The exports of known platforms."""
