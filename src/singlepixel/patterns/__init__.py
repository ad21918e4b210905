"""The three kinds of patterns, their families, orders and codings."""
