"""The script ``run``, with stand-ins for interpreters so that nothing is installed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="run is a bash script")

ROOT = Path(__file__).parents[2]
#: Answers as a Python of some version would, makes environments, and logs any other call.
STAND_IN = """#!/bin/sh
case "$1 $2" in
  "--version ") echo "Python {major}.{minor}" ;;
  "-c import pip") ;;
  "-c "*) exec "{real}" -I -c "import sys; sys.version_info = ({major}, {minor}, 0); $2" ;;
  "-m venv") rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
  *) echo "{major}.{minor} $*" >> calls ;;
esac
"""


def make_python(path, minor):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(STAND_IN.format(major=3, minor=minor, real=sys.executable))
    Path(path).chmod(0o755)


@pytest.fixture
def run(folder):
    for name in ["run", "pyproject.toml"]:
        shutil.copy(ROOT / name, name)
    make_python("bin/python3", 9)
    for tool in ["bash", "cat", "cmp", "cp", "dirname", "mkdir", "rm", "sed"]:
        Path("bin", tool).symlink_to(shutil.which(tool))

    def call(*arguments, **variables):
        environment = {"PATH": str(folder / "bin"), **variables}
        return subprocess.run(
            ["./run", *arguments], env=environment, capture_output=True, text=True
        )

    return call


@pytest.mark.parametrize("variables", [{}, {"PYTHON": "python3"}])
def test_an_old_python_is_refused(run, variables):
    done = run("quickstart", **variables)
    assert done.returncode == 1
    assert done.stderr.startswith("error: semgraph needs Python 3.11 or newer")
    assert not Path(".venv").exists()


def test_an_unfit_environment_is_rebuilt_once(run):
    make_python(".venv/bin/python", 9)
    make_python("bin/python3.12", 12)
    assert "Rebuilding" in run("tag", "bank.csv").stderr
    assert not run("tag", "bank.csv").stderr
    install, *commands = Path("calls").read_text().splitlines()
    assert install == f"3.12 {Path.cwd() / 'install.py'}"
    assert commands == ["3.12 -m semgraph tag bank.csv"] * 2


def test_a_named_python_replaces_another(run):
    make_python(".venv/bin/python", 11)
    make_python("other/python", 13)
    run("check", "-e", "lint", PYTHON="other/python")
    assert Path("calls").read_text().splitlines()[-1].startswith("3.13 -m tox")


def test_usage_builds_nothing(run):
    assert "./run quickstart" in run().stderr
    assert not Path(".venv").exists()


def test_quickstart_points_a_file_to_the_tag_command(run):
    done = run("quickstart", "bank.csv", "--text", "Stem")
    assert done.returncode == 1
    assert done.stderr.endswith("./run tag bank.csv --text Stem\n")
