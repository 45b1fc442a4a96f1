"""Layers, the optimiser and tracing, shared by the policies and the generators."""
