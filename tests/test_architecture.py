"""The direction of imports between the stages, and what gets installed."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import those before it.
LAYERS = [
    *(
        "atomic",
        "diagnostics",
        "errors",
        "geodesy",
        "nesting",
        "schema",
        "syntax",
        "semantics",
        "lowering",
        "compiler",
    ),
    *(
        "model_files",
        "onnx_encoder",
        "frames",
        "embedding",
        "backends",
        "running",
        "index",
        "editor",
        "display",
        "exporting",
        "loading",
        "demo",
        "lint",
    ),
    *("lsp", "mcp", "cli"),
]
PURE = LAYERS[: LAYERS.index("compiler") + 1]


def imports(layer):
    source = ROOT / "laurus_dsl" / layer
    for path in source.rglob("*.py") if source.is_dir() else [source.with_suffix(".py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_module_belongs_to_a_layer():
    modules = {path.stem for path in (ROOT / "laurus_dsl").iterdir() if path.suffix in ("", ".py")}
    assert modules - {"__init__", "__pycache__"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_earlier_ones(layer):
    ours = {name for name in imports(layer) if name.startswith(("laurus_dsl.", "laurus_shell"))}
    # The generated messages are plain data, which lowering fills in.
    used = {name.split(".")[1] for name in ours if not name.startswith("laurus_dsl.backends.proto")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("layer", PURE)
def test_compiling_needs_no_network_or_terminal(layer):
    packages = {name.split(".")[0] for name in imports(layer)}
    assert not packages & {"grpc", "socket", "rich", "prompt_toolkit", "mcp"}


def test_every_source_file_is_in_a_folder_that_is_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    settings = project["tool"]["setuptools"]
    assert "packages" not in settings  # A list would turn discovery off.
    installed = [ROOT / folder for folder in settings["package-dir"].values()]
    for top in ("grammar", "laurus_dsl", "shell"):
        for path in (ROOT / top).rglob("*.py"):
            assert any(map(path.is_relative_to, installed)), path
