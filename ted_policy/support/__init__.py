"""Plumbing that packages share: files, YAML, digests, settings, sweeps, pages and wording."""
