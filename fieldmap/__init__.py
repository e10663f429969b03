"""Maps of wheat, rice and maize from drone photos."""

__version__ = "0.1.0"
