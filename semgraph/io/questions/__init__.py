"""Question banks, in each platform's format, as one frame."""
