"""One module for each command. `fieldmap.cli.main` imports them all."""
