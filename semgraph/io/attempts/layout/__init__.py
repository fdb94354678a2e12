"""A table as questions, people and rows by their roles, and how it becomes a log."""
