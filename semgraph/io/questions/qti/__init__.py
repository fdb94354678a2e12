"""QTI 1.2, 2 and 3, and the habits of the platforms that write them."""
