"""The gaps that real conversations show, and stories that close them. Start at `reviewing`."""
