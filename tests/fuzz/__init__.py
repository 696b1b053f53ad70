"""Runs the fuzzers. docs/testing.md describes them."""
