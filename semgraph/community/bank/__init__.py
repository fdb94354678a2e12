"""A bank's rows, their graph and its communities."""
