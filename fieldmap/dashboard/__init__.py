"""The dashboard: `server` serves it, `pages` are made of `parts`, and `tiles` draws the large layers."""
