"""`tenon refmodel`: flags, files and exit statuses. test_conformance.py checks its arithmetic."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import arm_tools
import numpy as np
import pytest

RESULT = "ref-result-0.npy"
INT32_MAX = 2**31 - 1


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edges")
    arm_tools.run_module("conformance.edges", folder)
    return folder


@pytest.fixture
def case(originals, tmp_path):
    def copy(name, **changes):
        folder = shutil.copytree(originals / name, tmp_path / "tree" / "group" / name)
        desc = json.loads((folder / "desc.json").read_text())
        (folder / "desc.json").write_text(json.dumps(desc | changes))
        return folder

    return copy


@pytest.fixture
def refmodel(tenon):
    return lambda folder, *flags, **options: tenon(
        "refmodel", "--test_desc", folder / "desc.json", *flags, **options
    )


def values(path):
    return np.load(path).tolist()


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize(
    ("name", "status", "last_line"),
    [
        ("add_overflows", 1, "Graph result: UNPREDICTABLE."),
        ("layer_sum_overflows", 1, "Graph result: UNPREDICTABLE."),
        ("mismatch", 2, "Graph result: ERROR."),
    ],
)
def test_bad_outcomes_name_the_node_and_write_nothing(
    case, refmodel, engine, name, status, last_line
):
    folder = case(name)
    lines = refmodel(folder, "--engine", engine, status=status).stderr.splitlines()
    assert "node " in lines[0]
    assert lines[1:] == [last_line]
    assert not (folder / RESULT).exists()


def test_answers_to_arms_name_and_finds_desc_json_here(tenon, case, tmp_path):
    folder = case("add_fits")
    (tmp_path / "tosa_reference_model").symlink_to(tenon.path)
    flags = ["--operator_fbs", "tosa.fbs", "--terminate_early=true", "--tosa_level=EIGHTK", "-p0"]
    subprocess.run([tmp_path / "tosa_reference_model", *flags], cwd=folder, check=True)
    assert values(folder / RESULT) == [2, INT32_MAX]


def test_flags_stand_in_for_desc_json(tenon, case, tmp_path):
    folder = case("sub_fits")
    (folder / "desc.json").unlink()
    np.save(tmp_path / "b.npy", np.array([5, -7], "int32"))
    tenon(
        *("refmodel", "--flatbuffer_dir", folder, "--tosa_file", "test.tosa"),
        *("--ifm_name", "input-1,input-0", "--ifm_file", f"{tmp_path}/b.npy,input-1.npy"),
        *("--ofm_name", "result-0", "--ofm_file", "mine.npy", "--output_dir", "new/folder"),
        cwd=tmp_path,
    )
    assert values(tmp_path / "new" / "folder" / "mine.npy") == [-4, 8]


@pytest.mark.parametrize(
    ("flag", "without_input", "with_input"),
    [("--validate_only=1", 0, 0), ("--eval=0", 3, 0), ("--output_tensors=0", 3, 1)],
)
def test_stopping_early(case, refmodel, flag, without_input, with_input):
    folder = case("add_overflows")
    refmodel(folder, flag, status=with_input)
    (folder / "input-0.npy").unlink()
    refmodel(folder, flag, status=without_input)
    valid = case("add_fits")
    refmodel(valid, flag)
    assert not (valid / RESULT).exists()


def test_the_level_is_8k_unless_lifted(case, refmodel):
    folder = case("stride_8193")
    assert "MAX_STRIDE" in refmodel(folder, status=1).stderr
    refmodel(folder, "--tosa_level", "NONE")


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_variables_carry_over_through_their_files(case, refmodel, tmp_path, engine):
    folder = case("counter_with_files")
    flags = ["--engine", engine, "--output_dir", tmp_path / "out"]
    for read, wanted in [(0, [11, 22]), (1, [12, 24]), (1, [13, 26]), (0, [11, 22])]:
        refmodel(folder, *flags, "--initialize_variable_tensor_from_numpy", read)
        assert values(folder / "state.npy") == values(tmp_path / "out" / RESULT) == wanted


def test_precise_mode_keeps_what_float32_loses(case, refmodel):
    folder = case("chain")
    refmodel(folder)
    assert values(folder / RESULT) == [1.5, 0]
    refmodel(folder, "--precise_mode", 1)
    assert np.load(folder / RESULT).dtype == np.float64
    assert values(folder / RESULT) == [1.5, 2**-30]


def test_intermediates_are_logged_and_saved_under_harmless_names(case, refmodel, tmp_path):
    folder, log = case("chain"), tmp_path / "log"
    before = set(tmp_path.rglob("*"))
    refmodel(folder, "--dump_intermediates", 1, "--fp_format", "0.2", "-o", log)
    assert "[ 1.75 1.00 ]" in log.read_text()
    assert "\x1b" not in log.read_text()
    saved = sorted((folder / "intermediates").iterdir())
    assert [values(file) for file in saved] == [[1.75, 1], [1.5, 0]]
    assert set(tmp_path.rglob("*")) - before == {log, folder / RESULT, saved[0].parent, *saved}


def test_the_log_level_is_taken_in_either_case(case, refmodel):
    folder = case("add_fits")
    assert "ADD" in refmodel(folder, "-d", "ALL", "-l", "high").stderr
    assert refmodel(folder, "-d", "ALL", "-l", "none").stderr == ""
    assert "wanted NONE" in refmodel(folder, "-l", "loud", status=1).stderr


def test_a_file_named_after_a_tensor_stays_in_the_output_folder(case, refmodel):
    folder = case("add_fits", ofm_name=["../up"], ofm_file=["../up.npy"])
    assert "lies outside" in refmodel(folder, status=3).stderr
    chosen = case("sub_fits", ofm_file=["../chosen.npy"])
    refmodel(chosen)
    assert (chosen.parent / "chosen.npy").exists()


def test_debug_log_needs_a_mask_and_a_level(case, refmodel):
    folder = case("add_fits")
    assert refmodel(folder, "-d", "ALL").stderr == ""
    log = refmodel(folder, "-d", "CONFIG,OP", "-l", "INFO").stderr
    assert "level 8K" in log
    assert ": ADD" in log
    assert "input-0.npy" not in log
    assert "input-0.npy" in refmodel(folder, "-d", "GT", "-l", "HIGH").stderr


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_custom_operator_libraries_are_refused_only_when_needed(case, refmodel, engine):
    flags = ["--custom_op_lib_path", "libmine.so", "--engine", engine]
    refmodel(case("add_fits"), *flags)
    folder = case("custom")
    refmodel(folder, *flags, "--validate_only", 1)
    message = refmodel(folder, *flags, status=3).stderr
    assert "cannot use libmine.so" in message
    assert "CUSTOM" in message


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tosa_file": None}, 'has no "tosa_file"'),
        ({"tosa_file": "gone.tosa"}, "gone.tosa"),
        ({"ifm_name": "input-0"}, '"ifm_name" is not a list'),
        ({"ifm_name": [1, 2]}, 'item 0 of "ifm_name"'),
        ({"ifm_name": ["input-0"]}, "ifm_name lists 1, but ifm_file lists 2"),
        ({"ifm_name": ["input-0", "input-0"]}, 'lacks the graph\'s input "input-1"'),
        ({"ofm_name": ["sum"]}, 'has "sum", but the graph has "result-0"'),
    ],
)
def test_a_bad_description_is_explained(case, refmodel, changes, words):
    assert words in refmodel(case("add_fits", **changes), status=3).stderr


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(2, "float32"), "holds float32, wanted int8"),
        (np.zeros(3, "int8"), "has shape [3], wanted [2]"),
        (np.array([0, 300], "int32"), "element 1 is 300"),
    ],
)
def test_a_bad_input_is_explained(case, refmodel, array, words):
    folder = case("logical_left_shift_int8_by_7")
    np.save(folder / "input-0.npy", array)
    assert words in refmodel(folder, status=3).stderr


@pytest.mark.parametrize(
    "flags",
    ["--what", "--eval", "--tosa_level 8k", "-d X", "--fp_format %n", "--junit x", "--batch ."],
)
def test_a_bad_command_line_has_arms_status(case, refmodel, flags):
    assert refmodel(case("add_fits"), *flags.split(), status=1).stderr.startswith("tenon: ")


def test_batch_compares_with_what_each_case_expects(tenon, case, tmp_path):
    tree = case("add_fits").parents[1]
    case("mismatch")
    case("sub_overflows", expected_return_code=1)
    (tree / "group" / "loop").symlink_to(tree)
    done = tenon("refmodel", "--batch", tree)
    assert (done.stdout.split(", in")[0], done.stderr) == ("3 passed, 0 failed", "")
    assert values(tree / "group" / "add_fits" / RESULT) == [2, INT32_MAX]
    assert (tree / "junit.xml").exists()

    case("add_overflows").rename(tree / 'a<&">')
    case("sub_fits", expected_failure=True)
    (case("abs_of_-5") / "desc.json").write_text("{")
    flags = ["--output_dir", tmp_path / "out", "--junit", tmp_path / "report.xml", "--threads", 3]
    lines = tenon("refmodel", "--batch", tree, *flags, status=3).stdout.splitlines()
    assert lines[0].startswith('FAIL a<&">: unpredictable, expected valid: ')
    assert lines[2] == "FAIL group/sub_fits: valid, expected error"
    assert (tmp_path / "out" / "group" / "add_fits" / RESULT).exists()
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["6", "2", "1"]
    marks = {test.get("name"): [part.tag for part in test][1:] for test in suite}
    assert marks['a<&">'] == marks["sub_fits"] == ["failure"]
    assert (marks["abs_of_-5"], marks["mismatch"]) == (["error"], [])


def test_batch_of_nothing_is_refused(tenon, tmp_path):
    assert "desc.json" in tenon.refusal("refmodel", "--batch", tmp_path)


def test_batch_shows_progress_on_a_terminal(tenon, case):
    case("add_fits")
    tree = case("sub_fits").parents[1]
    ours, theirs = pty.openpty()
    subprocess.run(
        [tenon.path, "refmodel", "--batch", tree], stdout=theirs, stderr=theirs, check=True
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert b"] 1 of 2, 0 failed" in shown
