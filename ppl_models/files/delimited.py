"""CSV to a frame whose index is the row number that a spreadsheet would show."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from mmap import mmap
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .format import TableFormat

# A comma comes last because it also appears, unquoted, in the names and numbers of the other two kinds.
SEPARATORS = "\t;,"
LINES_INSPECTED = 200
MOST_ODD_ROWS = 1000


def parse_csv(content: bytes | mmap, form: TableFormat, as_text: Sequence[str] = ()) -> pd.DataFrame:
    """Parse text separated by commas, semicolons or tabs. Blank rows are left out.

    The columns in `as_text` are kept as they are spelt.

    Examples
    --------
    >>> parse_csv(b"x;y\\n1,5;2\\n\\n3;4\\n", TableFormat(decimal=",")).x.to_dict()
    {2: 1.5, 4: 3.0}
    """
    try:
        return _parse(content, form, as_text)
    except UnicodeError:
        raise ValueError(
            f"it is not {form.encoding} text. Name its encoding: --encoding cp1252 for most Western "
            "files from Windows, --encoding utf-16 for Excel's Unicode text."
        ) from None
    except csv.Error as error:
        raise ValueError(f"it is not a CSV file ({error}).") from None


def _parse(content: bytes | mmap, form: TableFormat, as_text: Sequence[str]) -> pd.DataFrame:
    text = io.TextIOWrapper(pa.BufferReader(content), encoding=form.encoding)
    lines = islice(enumerate(text, start=1), form.skip_rows, form.skip_rows + LINES_INSPECTED)
    head = {row: line.lstrip("\ufeff") for row, line in lines if line.strip("\ufeff \n" + SEPARATORS)}
    if not head:
        raise ValueError("it is empty" + (" after --skip-rows." if form.skip_rows else "."))
    header_row = min(head)
    separator = _find_separator(list(head.values()))
    fields = {row: next(csv.reader([line], delimiter=separator)) for row, line in head.items()}
    if form.decimal is None and separator != ",":
        _refuse_mixed_marks(fields, separator)

    table, odd_rows = _read(content, form, separator, header_row, as_text, threads=True)
    if odd_rows:  # Only a single thread knows their numbers.
        table, odd_rows = _read(content, form, separator, header_row, as_text, threads=False)
    ragged = {row.number: row for row in odd_rows if row.text.strip(" " + SEPARATORS)}
    if table is None:
        raise ValueError(_describe_ragged(next(iter(ragged.values()), odd_rows[0]), fields))
    if any(pa.types.is_binary(kind) for kind in table.schema.types):
        raise UnicodeError

    frame = table.rename_columns([str(i) for i in range(table.num_columns)]).to_pandas(date_as_object=False)
    frame.columns = table.column_names
    rows = np.arange(len(frame) + len(odd_rows)) + header_row + 1
    frame.index = np.delete(rows, [row.number - header_row - 1 for row in odd_rows])
    frame = _without_blank_rows(frame)
    if form.skip_units or form.skip_footer:
        filled = np.union1d(frame.index, list(ragged))
        kept = filled[form.skip_units : max(len(filled) - form.skip_footer, 0)]
        frame = frame[frame.index.isin(kept)]
        ragged = {number: row for number, row in ragged.items() if number in kept}
    if ragged:
        raise ValueError(_describe_ragged(ragged[min(ragged)], fields))
    _refuse_swallowed_rows(frame, separator)
    return frame


def _find_separator(lines: list[str]) -> str:
    """The first separator that splits the header and most of the lines below it."""
    splits = {s: [len(next(csv.reader([line], delimiter=s))) > 1 for line in lines] for s in SEPARATORS}
    in_header = [s for s in SEPARATORS if splits[s][0]]
    throughout = [s for s in in_header if np.mean(splits[s]) > 0.5]
    return (throughout or in_header or ["\t"])[0]


def _read(
    content: bytes | mmap,
    form: TableFormat,
    separator: str,
    header_row: int,
    as_text: Sequence[str],
    threads: bool,
) -> tuple[pa.Table | None, list[pyarrow.csv.InvalidRow]]:
    """The table and the rows of another length. There is no table if those are too many."""
    odd_rows = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "skip" if len(odd_rows) <= MOST_ODD_ROWS else "error"

    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(skip_rows=header_row - 1, encoding=form.encoding, use_threads=threads),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                # Looking out for them is slow, and only a quoted value can hold one.
                newlines_in_values=content.rfind(b'"') > content.find(b"\n"),
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                decimal_point=form.decimal_mark,
                null_values=["", *form.missing],
                strings_can_be_null=False,
                column_types=dict.fromkeys(as_text, pa.string()),
            ),
        ), odd_rows
    except pa.ArrowInvalid as error:
        if odd_rows:
            return None, odd_rows
        raise ValueError(f"it has no rows below the header, or a quote is never closed ({error}).") from None


def _without_blank_rows(frame: pd.DataFrame) -> pd.DataFrame:
    blank = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.iloc[blank]
        empty = cells.str.strip().eq("") if pd.api.types.is_string_dtype(cells) else cells.isna()
        blank = blank[empty.to_numpy(dtype=bool)]
    return frame.drop(frame.index[blank]) if len(blank) else frame


def _describe_ragged(row: pyarrow.csv.InvalidRow, fields: dict[int, list[str]]) -> str:
    fault = f"row {row.number} has {row.actual_columns} fields, but the header has {row.expected_columns}."
    usual = mode(len(cells) for cells in reversed(fields.values()))
    start = next(number for number, cells in fields.items() if len(cells) == usual)
    if start != min(fields) and not any(re.fullmatch(r"[-\d.,\s]+", cell) for cell in fields[start]):
        return f"{fault} If the column names are in row {start}, use --skip-rows {start - 1}."
    if row.actual_columns > row.expected_columns:
        return (
            f"{fault} A value that holds the separator, such as a number with a decimal comma, needs quotes. "
            "For rows above the header, use --skip-rows."
        )
    return f"{fault} The file may have been cut short. For notes below the data, use --skip-footer."


def _refuse_mixed_marks(fields: dict[int, list[str]], separator: str) -> None:
    """1.234 may be a thousand and more in a file that holds 5,6, or whose semicolons hint at such commas."""
    cells = [(row, cell.strip()) for row, line in fields.items() for cell in line]
    hints = [cell for _, cell in cells if re.fullmatch(r"-?[\d.]+,\d+", cell)]
    if separator == ";":
        hints.append("semicolons")
    points = [(row, cell) for row, cell in cells if re.fullmatch(r"-?\d+\.\d+", cell)]
    if hints and points and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for _, cell in points):
        raise ValueError(
            f"{points[0][1]} in row {points[0][0]} is ambiguous, since the file also holds {hints[0]}. "
            "Use --decimal , --thousands . if the point separates thousands, or else --decimal ."
        )


def _refuse_swallowed_rows(frame: pd.DataFrame, separator: str) -> None:
    """A stray quote turns the rows after it into part of one cell."""
    whole_row = rf"[\r\n](?:[^\r\n{separator}]*{separator}){{{max(frame.shape[1] - 1, 1)}}}"
    for name, column in frame.items():
        if pd.api.types.is_string_dtype(column) and (swallowed := column.str.contains(whole_row)).any():
            raise ValueError(
                f"a quote in row {swallowed.idxmax()}, column {name!r}, is not closed, and takes in "
                "the rows below it. Remove or close it."
            )
