"""Tenon against Arm's TOSA tools. Runs in the environment of requirements/tosa.txt."""
