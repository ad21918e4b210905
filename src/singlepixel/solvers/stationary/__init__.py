"""A stationary Gaussian prior: its spectrum, its fit, and its posterior under each kind."""
