"""A real scan rig: its faults, and how they are found and undone."""
