"""The ghost-imaging paper on the measurement-driven framework."""
