"""Benchmarks of `ted-policy review`: `closed_loop` and `large_store`."""
