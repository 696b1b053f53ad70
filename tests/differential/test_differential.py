"""A sample of `make peers WHAT=differential`, against LiteRT."""

import pytest

from differential import compare

FAMILIES = compare.all_families()
SEEDS = range(6)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The folder of the sample, and each family's cases that LiteRT can judge."""
    root = tmp_path_factory.mktemp("differential")
    cases = {
        family: [compare.draw(family, generator, seed) for seed in SEEDS]
        for family, generator in FAMILIES.items()
    }
    declined = compare.judge([case for some in cases.values() for case in some], "litert", root)
    return root, {
        family: [case for case in some if case.name not in declined]
        for family, some in cases.items()
    }


@pytest.mark.parametrize("family", FAMILIES)
def test_family_agrees_with_litert(judged, family):
    root, cases = judged
    assert cases[family], "LiteRT declined every model"
    problems = [
        problem
        for case in cases[family]
        if (problem := compare.check(case, "litert", root, runs=1))
    ]
    assert not problems, "\n".join(problems)
