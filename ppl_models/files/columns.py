"""Decide whether a column holds numbers or categories, and refuse one that is in between."""

import difflib
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NoReturn

import numpy as np
import pandas as pd

from .format import TableFormat

type Kind = Literal["numbers", "categories", "either"]

# What people type for a quantity or a date: 1.234,5  $12  (3.5)  7%  <0.1  12 kg  1.5kg  2024-01-31  9:30
LOOKS_NUMERIC = re.compile(
    r"[^\w]{0,3}\d[\d.,'’\s]*(?:[eE][-+]?\d+)?[^\w]{0,3}"
    r"|[-+]?(?:[\d.,]+\s|\d*[.,]\d+)[^\d\s]{1,5}"
    r"|[A-Z]{1,3}[\s$]+[-+]?\d*[.,]\d[\d.,]*"
    r"|\d{1,4}([-/])\d{1,2}\1\d{1,4}(?:[ T].*)?|\d+(?::\d\d)+"
)


def tidy(text: object) -> str:
    """Text without the differences that nobody can see: outer spaces, and how accents are stored."""
    return unicodedata.normalize("NFC", str(text)).strip()


@dataclass(frozen=True)
class Table:
    """Cells as they were read. A column is judged only when it is asked for.

    The frame's index names rows in messages. `typed` says that the source itself tells text from numbers.
    `reread` gives a file's frame again, with the columns that it is passed as text.
    """

    frame: pd.DataFrame
    form: TableFormat
    typed: bool
    reread: Callable[[list[str]], pd.DataFrame] | None = None

    @cached_property
    def names(self) -> list[str]:
        """The columns' names."""
        return [tidy(name) for name in self.frame.columns]

    def column(self, name: str, kind: Kind = "either") -> pd.Series:
        """A column as numbers or as a pandas categorical, with NaN where a value is missing.

        With "either", text that is mostly numbers is refused. With "categories", anything goes.
        """
        position = self._position(name)
        cells = self.frame.iloc[:, position].rename(name)
        if cells.dtype.kind in "iuf" and kind == "categories" and self.reread:
            _refuse_merged_codes(name, self.reread([self.frame.columns[position]]).iloc[:, position], cells)
        if cells.dtype.kind in "iufb":
            # A frame in memory is its owner's to change later.
            return (cells.astype(float) if cells.hasnans else cells).copy(deep=self.typed)
        if isinstance(cells.dtype, pd.CategoricalDtype) and kind != "numbers":
            return cells
        if cells.dtype.kind in "mM" and kind != "categories":
            raise ValueError(
                f"Column {name!r} holds dates or times. Turn them into numbers, such as days since "
                f"the start, or write {_as_category(name)} for categories."
            )
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:
            raise ValueError(f"Column {name!r} must hold one number or word in each row.") from None
        missing = {"", *(() if self.typed else self.form.missing)}
        words = pd.Series([tidy(value) for value in distinct], dtype=object)
        words = words.mask(words.isin(missing))
        is_text = np.array([isinstance(value, str) for value in distinct], dtype=bool)
        numbers = _to_numbers(words, self.form).where(is_text, _to_numbers(words[~is_text], TableFormat()))
        if (truth := words.str.lower().map({"true": 1.0, "false": 0.0})).count() == words.count():
            numbers = truth

        def spread(values: pd.Series) -> pd.Series:
            return pd.Series(values.array.take(codes, allow_fill=True), index=cells.index, name=name)

        unread = words.notna() & numbers.isna()
        declared_text = self.typed and self.form.decimal is None and (is_text & words.notna()).any()
        if not unread.any() and (kind == "numbers" or not declared_text):
            if kind == "categories":
                _refuse_merged_codes(name, words.str.lower(), numbers)
            return spread(numbers)
        if kind == "numbers" or (kind == "either" and _mostly_numeric(words, codes)):
            self._refuse(name, spread(words.where(unread)).dropna(), kind)
        categories = spread(words.astype("category"))
        if kind == "either":
            _refuse_respellings(name, categories)
        return categories

    def _position(self, name: str) -> int:
        wanted = tidy(name)
        found = [i for i, own in enumerate(self.names) if own == wanted]
        found = found or [i for i, own in enumerate(self.names) if own.casefold() == wanted.casefold()]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}. Give each a name of its own.")
        if found:
            return found[0]
        fault = f"There is no column {name!r}."
        for row, cells in self.frame.head(0 if self.typed else 50).iterrows():
            parts = (part for cell in cells for part in [cell, *re.split("[,;]", str(cell))])
            if any(tidy(part).strip('"').casefold() == wanted.casefold() for part in parts):
                raise ValueError(f"{fault} Row {row} has that name: use --skip-rows {row - 1}.")
        if close := difflib.get_close_matches(wanted, self.names, n=1):
            fault += f" Did you mean {close[0]!r}?"
        shown = ", ".join(repr(own[:60]) for own in self.names[:20]) + (", ..." * (len(self.names) > 20))
        if not all(own.isidentifier() for own in self.names if own):
            shown += ". In a formula, a name with spaces or signs goes in backticks, as in `net pay`"
        raise ValueError(f"{fault} The columns are {shown}.")

    def _refuse(self, name: str, unread: pd.Series, kind: Kind) -> NoReturn:
        otherwise = f" For categories, write {_as_category(name)}." if kind == "either" else ""
        if unread.empty:
            raise ValueError(
                f"Column {name!r} holds numbers stored as text. Convert them, or have them read as "
                f"numbers by naming their mark with --decimal.{otherwise}"
            )
        others = f", like {len(unread) - 1} more" if len(unread) > 1 else ""
        raise ValueError(
            f"Row {unread.index[0]}, column {name!r}: {unread.iloc[0][:60]!r} is not a number{others}. "
            f"{self._remedy(unread)}{otherwise}"
        )

    def _remedy(self, unread: pd.Series) -> str:
        sample = unread.head(1000)
        marks = [(",", None), (".", None), (".", ","), (",", "."), *((d, t) for t in " '" for d in ".,")]
        remedies = [
            f"--decimal {decimal}" + (f' --thousands "{thousands}"' if thousands else "")
            for decimal, thousands in marks
            if _to_numbers(sample, TableFormat(decimal=decimal, thousands=thousands)).notna().all()
            and (thousands or decimal != self.form.decimal_mark)
        ]
        if remedies:
            return "Say how the numbers are written: " + " or ".join(remedies[:2]) + " would read them."
        if LOOKS_NUMERIC.fullmatch(sample.iloc[0]):
            return "Write plain numbers, with no unit, currency, brackets or date, and any minus sign first."
        if self.typed:
            return "Correct it, or make it a missing value."
        first_row_alone = unread.index[-1] == self.frame.index[0]
        units = " If the row holds units, use --skip-units 1." if first_row_alone else ""
        return f"Correct it, or name it with --missing if it stands for a missing value.{units}"


def _refuse_merged_codes(name: str, words: pd.Series, numbers: pd.Series) -> None:
    """01 and 1, or 1.1 and 1.10, are one number, and may be two categories."""
    pairs = pd.DataFrame({"word": words, "number": numbers}).dropna().drop_duplicates()
    pairs = pairs.assign(word=pairs["word"].map(tidy)).drop_duplicates()
    if len(twins := pairs[pairs.duplicated("number", keep=False)].sort_values("number", kind="stable")):
        first, second = twins["word"].head(2)
        raise ValueError(
            f"Column {name!r} holds both {first!r} and {second!r}, which are one number. Spell them alike if "
            "they are one category, or put a letter before each code if they are two."
        )


def _refuse_respellings(name: str, categories: pd.Series) -> None:
    """South and south are likely one category, but the genotypes Aa and aa are two."""
    words = categories.dropna().drop_duplicates().astype(str)
    plain = words.str.normalize("NFKC").str.casefold().str.replace(r"[\s\x00]|[.,;]+$", "", regex=True)
    if (again := plain.duplicated()).any():
        twins = words[plain == plain[again].iloc[0]]
        raise ValueError(
            f"Column {name!r} has {twins.iloc[0]!r} in row {twins.index[0]} and {twins.iloc[1]!r} in row "
            f"{twins.index[1]}. Spell them alike if they are one category, or write {_as_category(name)} if "
            "they are two."
        )


def _to_numbers(words: pd.Series, form: TableFormat) -> pd.Series:
    """NaN for each word that is not a number as `form` writes them."""
    point = re.escape(form.decimal_mark)
    between = {None: "(?!)", " ": r"\s", "'": "['’]"}.get(form.thousands) or re.escape(str(form.thousands))
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{between}\d{{3}})+)"
    number = re.compile(rf"[-+−]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)", re.I)
    grouping = re.compile(between)

    def read(word: object) -> float:
        if not isinstance(word, str) or not number.fullmatch(word):
            return np.nan
        return float(grouping.sub("", word).replace(",", ".").replace("−", "-"))

    return words.map(read).astype(float)


def _mostly_numeric(words: pd.Series, codes: np.ndarray) -> bool:
    """Whether half of the distinct values, or half of the rows, look like quantities."""
    present = words.dropna()
    numeric = np.array([bool(LOOKS_NUMERIC.fullmatch(word)) for word in present])
    rows = np.bincount(codes[codes >= 0], minlength=len(words))[present.index]
    return bool(max(numeric.mean(), np.average(numeric, weights=rows)) >= 0.5)


def _as_category(name: str) -> str:
    return f"C({name})" if name.isidentifier() else f"C(`{name}`)"
