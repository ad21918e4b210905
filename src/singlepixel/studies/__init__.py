"""The two papers' experiments, each run by one call that writes a report."""

from singlepixel.studies.reproduction import reproduce

__all__ = ["reproduce"]
