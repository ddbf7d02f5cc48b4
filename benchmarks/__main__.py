"""Run the named benchmarks, or all of them, and print Markdown tables."""

import importlib
import sys
from pathlib import Path

from benchmarks.harness import Figure, duration


def row(figure: Figure) -> str:
    ratio = f"{figure.peer / figure.ours:.3g}x" if figure.peer and figure.ours else ""
    cells = (figure.name, duration(figure.ours), duration(figure.peer), ratio, figure.note)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    files = sorted(Path(__file__).parent.glob("*.py"))
    known = [file.stem for file in files if "\ndef run(" in file.read_text(encoding="utf-8")]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"## {name}\n\n{module.__doc__}\n")
        print("| Work | Ours | Peer | Peer / ours | Note |\n|---|--:|--:|--:|---|")
        print(*map(row, module.run()), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
