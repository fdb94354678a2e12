"""Install what the commands and the quickstart need, which takes neither torch nor a compiler.

    python install.py

``pip install .`` brings everything, and may follow this at any time.
"""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def light_requirements():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    unneeded = settings["tool"]["semgraph"]["not-for-commands"]
    requirements = settings["project"]["dependencies"]
    return [line for line in requirements if re.match(r"[\w.-]+", line)[0] not in unneeded]


def pip_install(*arguments):
    if status := subprocess.call([sys.executable, "-m", "pip", "install", *arguments]):
        sys.exit(status)


if __name__ == "__main__":
    # Most of the modules are never imported, and Python compiles the others when they are.
    pip_install("--no-compile", "--prefer-binary", *light_requirements())
    pip_install("--no-deps", "--editable", ROOT)
