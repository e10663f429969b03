"""The errors that users are meant to read."""


class FieldmapError(Exception):
    """A problem that the user can fix. The message names the file, the cause and the remedy."""


class UnusableImage(FieldmapError):
    """One image cannot be used. A run skips it and lists this message as the reason."""
