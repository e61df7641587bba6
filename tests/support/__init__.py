"""Constructed traces for tests and benchmarks."""
