"""Tables that no known platform wrote, whose headers and totals must show what they hold."""
