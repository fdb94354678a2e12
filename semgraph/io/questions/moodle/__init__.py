"""Moodle XML, GIFT and Aiken, and what they share."""
