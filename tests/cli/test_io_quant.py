"""--io-quant: scales for the inputs and outputs of a TOSA model."""

import json

import numpy as np
import pytest
from small_networks import network, save, save_image

SCALES = "--io-quant", "x=0.5,-3", "--io-quant", "output_0=0.25,10"


def clamp(folder, batch="2"):
    """Clamps int8 to -20..20, and passes a float through."""
    ints, floats = f"tensor<{batch}x3xi8>", "tensor<1xf32>"
    path = folder / "clamp.mlir"
    path.write_text(f"""
        func.func @main(%x: {ints}, %f: {floats}) -> ({ints}, {floats}) {{
          %y = tosa.clamp %x {{min_val = -20 : i8, max_val = 20 : i8}} : ({ints}) -> {ints}
          return %y, %f : {ints}, {floats}
        }}""")
    return path


@pytest.fixture
def model(tenon, tmp_path):
    tenon("convert", clamp(tmp_path), "-o", tmp_path / "clamp.tosa")
    return tmp_path / "clamp.tosa"


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_real_values_go_in_and_come_out(tenon, model, tmp_path, engine, is_dynamic):
    np.save(tmp_path / "x.npy", np.float32([[0, 1, -2.1], [100, -100, 3.4]]))
    np.save(tmp_path / "f.npy", np.float32([0.1]))
    model = clamp(tmp_path, "?") if is_dynamic else model
    inputs = "-i", tmp_path / "x.npy", "-i", tmp_path / "f.npy"
    words = "run", model, *inputs, "-o", tmp_path, "--engine", engine, *SCALES
    assert "scale 0.25, zero point 10" in tenon(*words).stdout
    stored = np.load(tmp_path / "output-0.npy")
    np.testing.assert_array_equal(stored, np.int8([[-3, -1, -7], [20, -20, 4]]), strict=True)
    tenon(*words, "--real")
    real = np.load(tmp_path / "output-0.npy")
    np.testing.assert_array_equal(real, (stored - 10) * np.float32(0.25), strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "output-1.npy"), np.float32([0.1]))


def test_info_and_the_emitted_header_carry_the_scales(tenon, model, tmp_path):
    facts = json.loads(tenon("info", model, "--json", *SCALES).stdout)
    found = [(port["scales"], port["zero_points"]) for port in facts["inputs"] + facts["outputs"]]
    assert found == [([0.5], [-3]), ([], []), ([0.25], [10]), ([], [])]

    tenon("emit-c", model, "-o", tmp_path / "with", *SCALES)
    tenon("emit-c", model, "-o", tmp_path / "without")
    lines = (tmp_path / "with/model.h").read_text().splitlines()
    macros = dict(line.split(None, 2)[1:] for line in lines if "_SCALE" in line or "_ZERO" in line)
    assert macros == {
        "MODEL_INPUT_0_SCALE": "(0.5F)",
        "MODEL_INPUT_0_ZERO_POINT": "(-3)",
        "MODEL_OUTPUT_0_SCALE": "(0.25F)",
        "MODEL_OUTPUT_0_ZERO_POINT": "(10)",
    }
    assert (tmp_path / "with/model.c").read_text() == (tmp_path / "without/model.c").read_text()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *[(bad, "wanted NAME=SCALE,ZP") for bad in ["x", "x=1", "x=,1", "x=1,", "x=1,0.5", "1,0"]],
        *[(f"x={bad},0", "wanted a positive float32") for bad in [0, -1, "nan", 1e39, 1e-50]],
        ("x=1,128", '"x" (int8) cannot hold'),
        ("x=1,99999999999999999999", "cannot hold"),
        ("f=1,0", "is float32, and only integers"),
        ("input_2=1,0", 'the model has input_0 "x", input_1 "f", output_0'),
    ],
)
def test_bad_values_are_refused(tenon, model, value, message):
    assert message in tenon.refusal("info", model, "--io-quant", value)


NETWORK_SCALES = "--io-quant=input_0=0.03125,0", "--io-quant=output_0=0.00390625,-128"


@pytest.fixture
def lite_and_tosa(tenon, tmp_path):
    lite = save(network(), tmp_path / "int8.tflite")
    tenon("convert", lite, "-o", tmp_path / "int8.tosa")
    return lite, tmp_path / "int8.tosa"


def test_a_tflite_model_keeps_its_own_scales(tenon, lite_and_tosa):
    assert "states its own scales" in tenon.refusal("info", lite_and_tosa[0], *NETWORK_SCALES)


def test_diff_gives_the_scales_to_the_model_that_they_suit(tenon, lite_and_tosa, tmp_path):
    lite, tosa = lite_and_tosa
    floats = save(network("float32"), tmp_path / "float.tflite")
    image = "-i", save_image(tmp_path / "image.npy")

    def last_layer(*words):
        done = tenon("diff", *words, *image, "--json", status=None)
        return json.loads(done.stdout)["layers"][-1]

    assert last_layer(floats, tosa, *NETWORK_SCALES)["snr_db"] == last_layer(floats, lite)["snr_db"]
    tenon("diff", tosa, lite, *image, *NETWORK_SCALES)
    for models in [(lite, tosa), (tosa, lite), (tosa, tmp_path)]:
        assert 'is named "z"' in tenon.refusal("diff", *models, "--io-quant=z=1,0")


def test_eval_quantises_its_samples(tenon, lite_and_tosa, tmp_path):
    samples = np.random.default_rng(0).normal(0, 1, (20, 1, 1, 3)) * np.ones((8, 8, 1))
    np.savez(tmp_path / "data.npz", x=np.float32(samples), y=np.arange(20) % 5)
    lite, tosa = (
        json.loads(tenon("eval", model, tmp_path / "data.npz", "--json", *scales).stdout)
        for model, scales in zip(lite_and_tosa, [(), NETWORK_SCALES], strict=True)
    )
    assert (tosa["samples"], tosa["confusion"]) == (20, lite["confusion"])
