"""What a fitted model says about a student: mastery, reasons, and what to try next."""
