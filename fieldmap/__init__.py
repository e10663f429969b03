"""Maps of wheat, rice and maize from drone photos."""
