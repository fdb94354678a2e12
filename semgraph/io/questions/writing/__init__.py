"""A user's file again, with other labels or fewer questions, and otherwise as it was."""
