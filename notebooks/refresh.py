"""Execute notebooks in place, and refuse outputs that should not be committed.

Usage: python notebooks/refresh.py NOTEBOOK...

A notebook is rewritten only if it runs cleanly, so a failure never costs the outputs that it had.
The Python blocks of the folded answers run after the last cell, so that their claims are checked too.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

MOST_BYTES = 1_000_000
CELL_SECONDS = 900
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
WIDGET = "application/vnd.jupyter.widget-view+json"
FOLDED = re.compile(r"<details>.*?</details>", re.DOTALL)
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
LOCAL_ROOTS = (Path(__file__).resolve().parents[1], Path(sys.prefix), Path.home())
UNWANTED = {
    "a warning": re.compile(r"\w+Warning: "),
    "a progress bar": re.compile(r"\r(?!\n)|\d+%\||it/s\]|<progress|━+ +\d+%"),
    "a local path": re.compile(
        "|".join([*(re.escape(f"{root}/") for root in LOCAL_ROOTS), r"site-packages|(?<![\w.])/tmp/"])
    ),
    "a memory address": re.compile(r" at 0x[0-9a-f]{6,}"),
}


def answers(notebook: NotebookNode) -> list[NotebookNode]:
    """The code of the folded answers, as cells."""
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    blocks = PYTHON_BLOCK.findall("\n".join(FOLDED.findall(text)))
    return [nbformat.v4.new_code_cell(block) for block in blocks]


def strip(notebook: NotebookNode) -> None:
    """Drop what differs from run to run, and widgets, which are dead without their kernel."""
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
        cell.metadata = nbformat.from_dict({"tags": cell.metadata.tags} if cell.metadata.get("tags") else {})
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]


def faults(notebook: NotebookNode) -> Iterator[str]:
    """Everything in an executed notebook that a reader should not meet."""
    for number, cell in enumerate(notebook.cells, start=1):
        for output in cell.get("outputs", []):
            texts = [text for kind, text in output.get("data", {}).items() if kind != "image/png"]
            text = "\n".join(map(str, [output.get("text", ""), *texts]))
            if output.get("name") == "stderr":
                yield f"cell {number} wrote to stderr: {text.strip()[:300]}"
            for what, pattern in UNWANTED.items():
                if found := pattern.search(text):
                    yield f"cell {number} stores {what}: {text[found.start() :][:80]!r}"
    if (size := len(nbformat.writes(notebook).encode())) >= MOST_BYTES:
        yield f"it takes {size:,} bytes, and must stay under {MOST_BYTES:,}"


def refresh(path: Path) -> list[str]:
    """Run one notebook in its own folder, save it if it is clean, and return what is wrong with it."""
    notebook = nbformat.read(path, as_version=4)
    length = len(notebook.cells)
    notebook.cells += answers(notebook)
    client = NotebookClient(notebook, timeout=CELL_SECONDS, kernel_name="python3", coalesce_streams=True)
    try:
        client.execute(cwd=path.parent)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        return [str(error)]
    del notebook.cells[length:]
    strip(notebook)
    found = list(faults(notebook))
    if not found:
        nbformat.write(notebook, path)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description="Execute notebooks in place, and check what they store.")
    parser.add_argument("notebooks", nargs="+", type=Path)
    failed = False
    for path in parser.parse_args().notebooks:
        start = time.perf_counter()
        found = refresh(path)
        outcome = "FAILED, left as it was" if found else f"{path.stat().st_size / 1000:.0f} kB"
        print(f"{path}: {time.perf_counter() - start:.0f} s, {outcome}", *found, sep="\n  ", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
