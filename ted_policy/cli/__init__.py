"""The `ted-policy` command: argument parsing and printing only."""
