"""Plumbing that several packages share: files, limits, settings checks, sweeps and tables."""
