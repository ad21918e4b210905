"""The scan-based terahertz paper (Liu et al., 2013)."""
