"""The direction of imports, the boundary round each engine, and what gets installed."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

from laurus_dsl.engines.laurus.defects import Defect

ROOT = Path(__file__).parents[1]
PURE = ["atomic", "credentials", "diagnostics", "errors", "deadline", "geodesy", "nesting"]
PURE += ["schema", "syntax", "semantics", "plan", "compiler"]
# Each may import those before it. `engines.raw` is an engine's lint rules.
LAYERS = [*PURE, "model_files", "onnx_encoder", "embedding", "frames", "execute", "engines"]
LAYERS += ["index", "editor", "display", "exporting", "loading", "demo"]
LAYERS += ["lint", "engines.raw", "lsp", "mcp", "cli", "shell"]
#: The libraries that only one engine's folder may import.
OWN_LIBRARIES = {"laurus": {"laurus", "grpc", "google"}, "opensearch": {"urllib3"}}
DOOR = "laurus_dsl/engines/__init__.py"
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for top in ("laurus_dsl", "shell")
    for path in (ROOT / top).rglob("*.py")
}


def layer_of(name):
    """The layer of a module's name, or of its file's."""
    parts = re.split(r"[/.]", name)
    if parts[0] != "laurus_dsl":
        return "shell" if parts[0] in ("shell", "laurus_shell") else None
    return "engines.raw" if parts[3:4] == ["raw"] else parts[1]


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def faults(path, source):
    layer, engine = layer_of(path), re.match(r"laurus_dsl/engines/(\w+)/|", path)[1]
    for name in imports(source):
        package = name.partition(".")[0]
        inside = re.match(r"laurus_dsl\.engines\.(\w+)\.|", name)[1]
        if inside not in (None, engine) and path != DOOR:
            yield f"reaches into an engine: {name}"
        if any(package in own and owner != engine for owner, own in OWN_LIBRARIES.items()):
            yield f"uses an engine's library: {name}"
        if layer in PURE and package in ("socket", "rich", "prompt_toolkit", "mcp"):
            yield f"needs a network or a terminal: {name}"
        # The door opens lazily, so that the compiler can ask it for the default dialect.
        at_the_door = path == DOOR or (layer_of(name), inside, layer) == (
            "engines",
            None,
            "compiler",
        )
        if (
            layer in LAYERS
            and layer_of(name) in LAYERS[LAYERS.index(layer) + 1 :]
            and not at_the_door
        ):
            yield f"imports a later layer: {name}"
    if engine != "laurus":
        yield from (f"names a defect: {name}" for name in Defect if name in source)


def test_every_module_belongs_to_a_layer():
    assert {layer_of(path) for path in SOURCES} - {"__init__"} == set(LAYERS)


def test_the_layers_and_the_boundary_hold():
    assert [(path, fault) for path in SOURCES for fault in faults(path, SOURCES[path])] == []


@pytest.mark.parametrize(
    ("path", "source", "fault"),
    [
        ("index/x.py", "from laurus_dsl.engines.laurus.gate import Gate", "reaches into"),
        ("cli/x.py", "def f():\n    import grpc", "uses an engine's library"),
        ("plan/x.py", "from laurus_dsl.execute.run import Run", "imports a later layer"),
        ("engines/laurus/x.py", "from laurus_dsl.index.index import Index", "imports a later"),
        ("semantics/x.py", "import socket", "needs a network"),
        ("execute/x.py", "# As in `early-stop`.", "names a defect"),
    ],
)
def test_a_breach_is_found(path, source, fault):
    (found,) = faults(f"laurus_dsl/{path}", source)
    assert found.startswith(fault)


def test_every_source_file_is_in_a_folder_that_is_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    settings = project["tool"]["setuptools"]
    assert "packages" not in settings  # A list would turn discovery off.
    installed = [ROOT / folder for folder in settings["package-dir"].values()]
    for top in ("grammar", "laurus_dsl", "shell"):
        for path in (ROOT / top).rglob("*.py"):
            assert any(map(path.is_relative_to, installed)), path
