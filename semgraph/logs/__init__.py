"""What a student, a score, a stamp, a duration and a copy of an attempt are."""
