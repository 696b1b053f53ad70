"""`pytest --tenon` runs tests written for Arm's `tosa_reference_model`, such as ExecuTorch's, on
Tenon. It says how many graphs Tenon ran, and fails if that is none, because ExecuTorch drops its
comparison with only a warning when it has no reference model."""

from __future__ import annotations  # every pytest loads this, and old ones lack these types

from typing import Any

import pytest

from tenon import reference_model

_workers_counts: list[int] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--tenon", action="store_true", help="run TOSA on Tenon, in place of tosa_reference_model"
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before a conftest.py can import Arm's module."""
    if early_config.known_args_namespace.tenon:
        reference_model.install()


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """pytest-xdist calls this as each of its workers ends."""
    _workers_counts.append(getattr(node, "workeroutput", {}).get("tenon_run_count", 0))


def _count() -> int:
    return reference_model.run_count() + sum(_workers_counts)


def _applies(config: pytest.Config) -> bool:
    return bool(config.option.tenon and not config.option.collectonly)


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if hasattr(config, "workeroutput"):
        config.workeroutput["tenon_run_count"] = _count()
    elif _applies(config) and not _count() and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if _applies(config):
        count = _count()
        verdict = "" if count else ", so this run fails"
        terminalreporter.write_line(f"TOSA graphs run by Tenon: {count}{verdict}", red=not count)
