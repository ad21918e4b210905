"""Patterns designed for a job, and decoders trained for it."""
