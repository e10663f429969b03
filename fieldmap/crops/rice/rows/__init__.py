"""Rows and gaps from the positions of hills alone, in any unit of length."""
