"""The command line. Each command is a module with `EXAMPLE`, `add_arguments` and `run`."""
