"""The `fieldmap` command. Each command is a thin call into a Python function, imported only when it runs."""
