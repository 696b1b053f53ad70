"""A seeded sample of `make conformance`."""

import re

import arm_tools


def test_sample_agrees_with_arms_tools(tenon, tmp_path):
    flags = ["--sample", 20, "--jobs", 1, "--tenon", tenon.path, "--cache", tmp_path]
    report = arm_tools.run_module("conformance", *flags)
    agreed = dict(re.findall(r"^(\w+): (\d+) of \d+ agree, 0 unexplained$", report, re.MULTILINE))
    assert set(agreed) == {"reference", "fast", "precise", "verifier"}
    assert all(int(count) >= 200 for count in agreed.values()), report
