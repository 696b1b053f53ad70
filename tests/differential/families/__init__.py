"""Generators of random models. Every module here has a table named FAMILIES."""
