"""Coverage-guided fuzzing: `python -m tests.fuzz TARGET -max_total_time=600 [CORPUS_DIR]`.

The targets are in support/fuzz_targets.py. libFuzzer's flags cap time and memory.
"""

import sys
import tempfile
from pathlib import Path

import atheris


def main():
    sys.path.insert(0, str(Path(__file__).parent))
    from support.fuzz_targets import TARGETS

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}.")
    target = TARGETS[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as seeds:
        for number, seed in enumerate(target.seeds):
            Path(seeds, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, seeds], target.survive)
        atheris.Fuzz()


if __name__ == "__main__":
    # Around the whole run, since much of the package is imported on first use.
    with atheris.instrument_imports(
        include=["laurus_dsl"], exclude=["laurus_dsl.engines.laurus.server.proto"]
    ):
        main()
