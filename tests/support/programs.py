"""Our programs as they are installed beside the Python that runs the tests."""

import os
import sysconfig
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))
DSL, SHELL = str(SCRIPTS / "laurus-dsl"), str(SCRIPTS / "laurus-shell")


def with_programs_on_path():
    """The environment for a script that starts them by name."""
    return {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
