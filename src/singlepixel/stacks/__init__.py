"""Stacks larger than memory, from file to file, on all cores or on a Dask cluster."""

from singlepixel.stacks.running import Stack, reconstruct_stack

__all__ = ["Stack", "reconstruct_stack"]
