"""The default read-out: kernel ridge regression, exact or on prototypes."""
