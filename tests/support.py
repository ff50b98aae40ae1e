"""What tests of every part share."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
GOLDEN = ROOT / "tests" / "golden"


def unavailable(what):
    """Skip on a user's machine, and fail where everything must be installed."""
    if os.environ.get("TREEGEN_TEST_ALL"):
        pytest.fail(f"{what} is not available")
    pytest.skip(f"{what} is not available")


def need_program(name):
    return shutil.which(name) or unavailable(name)


def need_module(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else unavailable(name)


def assert_golden(name, text):
    """Set TREEGEN_UPDATE_GOLDEN=1 to rewrite the files."""
    path = GOLDEN / name
    if os.environ.get("TREEGEN_UPDATE_GOLDEN"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert text == path.read_bytes().decode()


def run_cli(*args, stdin=None):
    """The command line, in this process. The result has exit_code, stdout and stderr."""
    from typer.testing import CliRunner

    from treegen.cli import app

    return CliRunner().invoke(app, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
