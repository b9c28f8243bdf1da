"""The notebook runner keeps a clean run, and leaves the file alone after any other."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

SCRIPT = Path(__file__).parents[2] / "notebooks" / "refresh.py"


def refresh(path, code, answer):
    folded = f"<details><summary>Answer</summary>\n\n```python\n{answer}\n```\n\n</details>"
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(code), v4.new_markdown_cell(folded)]), path)
    result = subprocess.run([sys.executable, SCRIPT, path], capture_output=True, text=True)
    return result, nbformat.read(path, as_version=4).cells


def test_outputs_are_stored_and_answers_stay_folded(tmp_path):
    result, cells = refresh(tmp_path / "a.ipynb", "x = 6 * 7; print(x)", "assert x == 42")
    assert result.returncode == 0
    assert [cell.cell_type for cell in cells] == ["code", "markdown"]
    assert cells[0].outputs[0].text == "42\n"


@pytest.mark.parametrize(
    ("code", "answer", "cause"),
    [
        ("x = 6 * 7; print(x)", "assert x == 41", "AssertionError"),
        ("import warnings; warnings.warn('careful')", "pass", "stores a warning"),
    ],
)
def test_a_wrong_answer_or_a_warning_is_refused(tmp_path, code, answer, cause):
    result, cells = refresh(tmp_path / "a.ipynb", code, answer)
    assert result.returncode == 1
    assert cause in result.stdout
    assert cells[0].outputs == []
