"""`tenon verify`, on results each side of a rule's edge."""

import json

import ml_dtypes
import numpy as np
import pytest

INF, NAN = np.inf, np.nan
ULP = 2.0**-10  # of float16, at 1
ARRAYS = {"FP16": "float16", "INT8": "int8", "FP8E4M3": ml_dtypes.float8_e4m3fn}


@pytest.fixture
def verify(tenon, tmp_path):
    def run(rules, *files, status, flags=()):
        """`files` are the results, references and bounds, each a list with an array for a rule."""
        desc = {"ofm_name": list(rules), "meta": {"compliance": {"tensors": rules}}}
        (tmp_path / "desc.json").write_text(json.dumps(desc))
        words = ["verify", "--test_desc", "desc.json", *flags]
        for kind, arrays in zip(["imp", "ref", "bnd"], files, strict=False):
            for number, array in enumerate(arrays):
                np.save(tmp_path / f"{kind}{number}.npy", array)
            words += [
                f"--{kind}_result_file",
                ",".join(f"{kind}{n}.npy" for n in range(len(arrays))),
            ]
        return tenon(*words, status=status, cwd=tmp_path)

    return run


def rule(mode, dtype="FP16", shape=(1,), **info):
    return {"mode": mode, "data_type": dtype, "shape": shape, f"{mode.lower()}_info": info}


PRODUCT = rule("REDUCE_PRODUCT", n=4)
RELATIVE = {"max": 8, "scale": 0.001, "ulp_bound": 2}


@pytest.mark.parametrize(
    ("how", "reference", "bound", "passes", "fails"),
    [
        (rule("EXACT"), 1, None, 1, 1 + ULP),
        (rule("EXACT"), NAN, None, NAN, INF),
        (rule("EXACT"), 2**-20, None, 0, 2**-21),
        (rule("EXACT", "FP8E4M3"), 2**-8, None, 2**-8, 0),
        (rule("EXACT", "INT8"), -3, None, -3, -4),
        (rule("ULP", ulp=2), -1, None, -1 - 2 * ULP, -1 - 3 * ULP),
        (rule("ULP", ulp=0.5, ulp_lower=1), 1 + 0.75 * ULP, None, 1, 1 + 2 * ULP),
        (rule("ULP", ulp=1), 65500, None, INF, NAN),
        (rule("ULP", "FP8E4M3", ulp=1), 500, None, NAN, 448),
        (rule("ABS_ERROR", base_bound=1), 1, 2, 1 + 3 * ULP, 1 + 4 * ULP),
        (rule("ABS_ERROR", lower_bound=1), 2**-8, 2, 2**-8 + ULP, 2**-8 + 2 * ULP),
        (rule("ABS_ERROR", base_bound=1, bound_as_magnitude=True), 1, 4, 1 + 4 * ULP, 1 + 5 * ULP),
        (rule("ABS_ERROR", normal_divisor=2), 1, 1, 1 + 32 * ULP, 1 + 33 * ULP),
        (rule("MAX_RELATIVE", **RELATIVE), 1, None, 1 + 16 * ULP, 1 + 17 * ULP),
        (rule("MAX_RELATIVE", "FP8E4M3", **RELATIVE), 1, None, 1.125, 1.25),
        (rule("RELATIVE", **RELATIVE), 1, None, 1 + 8 * ULP, 1 + 9 * ULP),
        (PRODUCT, 1, None, 1 + 2 * ULP, 1 + 3 * ULP),
        (PRODUCT, 8, 7e4, INF, -INF),
        (PRODUCT, 8, 1e9, NAN, 333),
        (rule("PRECOMPUTED"), 8, 1, 7, 6.5),
        (rule("FROM_BLOCK"), 8, 2**20, 8.0625, 8.125),
        (rule("FP_SPECIAL"), 3, 3, 100, INF),
        (rule("FP_SPECIAL"), 3, NAN, NAN, -0.0),
        (rule("DOT_PRODUCT", s=0, ksb=3), 1, 1, 1 + ULP, 1 + 4 * ULP),
        (rule("DOT_PRODUCT", s=0, ksb=3), 0, 0, 0, 2**-24),
        (rule("RESCALE_INEXACT", "INT8", unsigned_data=True), 127, -128, -128, -127),
    ],
)
def test_each_side_of_a_rule(verify, how, reference, bound, passes, fails):
    dtype = ARRAYS[how["data_type"]]
    precise = dtype if dtype == "int8" else "float64"
    others = [[np.array([value], precise)] for value in (reference, bound) if value is not None]
    done = verify({"y": how}, [np.array([passes], dtype)], *others, status=0)
    assert (done.stdout, done.stderr) == ("Test results: Pass - compliant\n", "")
    done = verify({"y": how}, [np.array([fails], dtype)], *others, status=2)
    assert done.stdout == "Test results: Failure - non-compliant\n"
    assert 'output "y": 1 of 1 ' in done.stderr


@pytest.mark.parametrize(
    ("data_set", "errors", "words"),
    [(3, [1, -1], None), (0, [1, 1], None), (3, [1, 1], "lean one way"), (0, [2, -2], "vary")],
)
def test_dot_products_are_also_judged_together(verify, data_set, errors, words):
    rules = {"y": rule("DOT_PRODUCT", shape=[100], s=data_set, ksb=4)}
    result = (1.5 + ULP * np.tile(errors, 50)).astype("float16")
    done = verify(rules, [result], [np.full(100, 1.5)], [np.ones(100)], status=2 if words else 0)
    assert (words or "") in done.stderr


@pytest.mark.parametrize(
    ("value", "scale", "words"),
    [(96, 4, None), (48, 8, None), (96, 8, "elements fail"), (24, 16, "scales fail")],
)
def test_values_must_suit_the_scale_that_was_chosen(verify, value, scale, words):
    rules = {
        "y": rule("ULP", "FP8E4M3", [32], ulp=1) | {"scale_tensor_name": "scales"},
        "scales": rule("ULP", "FP8UE8M0", ulp=1),
    }
    result = [np.full(32, value, ARRAYS["FP8E4M3"]), np.full(1, scale, ml_dtypes.float8_e8m0fnu)]
    done = verify(rules, result, [np.full(32, 100.0), np.full(1, 4.0)], status=2 if words else 0)
    assert (words or "") in done.stderr


def test_the_message_counts_failures_and_places_the_worst(verify):
    result = np.array([[1, 2, 1], [1, 1, 5]], "float16")
    done = verify({"y": rule("EXACT", shape=[2, 3])}, [result], [np.ones((2, 3))], status=2)
    assert "2 of 6 elements fail; the worst, at [1, 2], is 5, wanted 1" in done.stderr


@pytest.mark.parametrize(
    ("rules", "result", "reference", "status", "words"),
    [
        ({"y": rule("EXACT")}, np.ones(2, "f2"), np.ones(1), 2, "has shape [2], wanted [1]"),
        ({"y": rule("EXACT")}, np.ones(1, "f4"), np.ones(1), 2, "holds float32, wanted float16"),
        ({"y": rule("EXACT")}, np.ones(1, "f2"), np.ones(1, "f2"), 2, "--precise_mode"),
        ({"y": rule("ABS_ERROR")}, np.ones(1, "f2"), np.ones(1), 2, "needs the bounds"),
        ({"y": rule("GUESS")}, np.ones(1, "f2"), np.ones(1), 1, 'unknown mode "GUESS"'),
        ({"y": rule("EXACT", shape=[-1])}, np.ones(1, "f2"), np.ones(1), 1, '"shape"'),
        ({"y": rule("EXACT"), "z": {}}, np.ones(1, "f2"), np.ones(1), 1, "--ofm_name"),
    ],
)
def test_bad_requests(verify, rules, result, reference, status, words):
    assert words in verify(rules, [result], [reference], status=status).stderr
