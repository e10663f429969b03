"""Networks, training data and the papers' methods. The only code that imports torch."""
