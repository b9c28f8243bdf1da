"""Read a table from CSV, Parquet, Excel or a frame in memory."""

import csv
import io
import mmap
import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..extras import require
from .columns import Table
from .delimited import parse_csv
from .format import TableFormat

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
SUMMARY_LABEL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(source: Any, form: TableFormat | None = None) -> Table:
    """A table from a path, a pandas or Polars frame, or a dict of columns.

    A file's suffix says whether it is Parquet or a workbook. Any other file is read as CSV.

    Examples
    --------
    >>> read_table({"x": [1.5, 2.5]}).column("x").tolist()
    [1.5, 2.5]
    """
    form = form or TableFormat()
    if not isinstance(source, str | os.PathLike):
        frame = source.to_pandas() if hasattr(source, "to_pandas") else source
        if not isinstance(frame, pd.DataFrame | dict):
            raise ValueError(f"The data must be a path or a data frame, not {type(source).__name__}.")
        return Table(pd.DataFrame(frame), form, typed=True)

    path = Path(source)
    suffix = path.suffix.lower()
    try:
        if suffix in PARQUET:
            frame = pd.read_parquet(path)
            frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
            return Table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), form, typed=True)
        if suffix in WORKBOOKS:
            parse = partial(parse_csv, _sheet_as_csv(path, form), replace(form, encoding="utf-8"))
        else:
            parse = partial(parse_csv, _content(path), form)
        frame = parse()
        _refuse_summary_row(frame)
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None
    return Table(frame, form, typed=False, reread=parse)


def _content(path: Path) -> bytes | mmap.mmap:
    """A file is mapped rather than copied, unless it is empty or a pipe."""
    with path.open("rb") as file:
        mappable = path.is_file() and path.stat().st_size
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mappable else file.read()


def _sheet_as_csv(path: Path, form: TableFormat) -> bytes:
    """Cells may hold numbers as text, titles or notes, so a sheet gets the same scrutiny as a CSV file."""
    calamine = require("python_calamine", "excel")
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            }
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a workbook that can be opened ({error}).") from None
    filled = [name for name, sheet in sheets.items() if sheet.height] or list(sheets)[:1]
    # A sheet of one row or one column beside a real table holds notes.
    filled = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1] or filled
    if form.sheet not in sheets and (form.sheet is not None or len(filled) > 1):
        raise ValueError(f"choose one of its sheets with --sheet: {', '.join(map(repr, filled))}.")
    rows = sheets[form.sheet or filled[0]].to_python(skip_empty_area=False)

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", form.decimal_mark)
        return " ".join(str(cell).splitlines())

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(spell, row) for row in rows)
    return text.getvalue().encode()


def _refuse_summary_row(frame: pd.DataFrame) -> None:
    """A row of totals reads as one more observation, and would dominate a fit."""
    if len(frame) < 3:
        return
    labelled = any(
        isinstance(cell := column.iloc[-1], str)
        and SUMMARY_LABEL.fullmatch(cell.strip())
        and column.eq(cell).sum() == 1
        for _, column in frame.items()
    )
    numbers = [column for _, column in frame.items() if column.dtype.kind in "if"]
    filled = [column for column in numbers if np.isfinite(column.iloc[-1]) and column.iloc[-1] != 0]
    sums = (np.isclose(column.iloc[-1], column.iloc[:-1].sum(), rtol=1e-9, atol=0) for column in filled)
    if labelled or (len(frame) > 4 and len(filled) > 1 and all(sums)):
        raise ValueError(
            f"row {frame.index[-1]} looks like a summary of the rows above it. Leave it out with "
            "--skip-footer 1, or move it up if it is an observation."
        )
