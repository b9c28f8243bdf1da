"""How a table was saved, in the respects that the file itself does not say."""

from collections.abc import Sequence
from dataclasses import dataclass

MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
# The options that say where the table is. Unlike the others, they seldom hold for two files.
LAYOUT = ("skip_rows", "skip_units", "skip_footer", "sheet")


@dataclass(frozen=True, kw_only=True)
class TableFormat:
    """The options for reading a table. Messages name them as flags: ``--skip-rows`` is `skip_rows`.

    Parameters
    ----------
    decimal : {".", ","}, optional
        The decimal mark. Unless it is given, it is a point, and a file that suggests otherwise is refused.
    thousands : {",", ".", " ", "'"}, optional
        The mark between groups of three digits.
    encoding : str
        The encoding of a text file.
    missing : sequence of str
        What stands for a missing value, besides an empty cell.
    skip_rows, skip_units, skip_footer : int
        How many rows to leave out above the header, and how many filled rows under it and at the end.
    sheet : str, optional
        The sheet to read, where a workbook has several.
    """

    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8"
    missing: Sequence[str] = MISSING_WORDS
    skip_rows: int = 0
    skip_units: int = 0
    skip_footer: int = 0
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', but is {self.decimal!r}.")
        if self.thousands not in (None, ",", ".", " ", "'"):
            raise ValueError("--thousands must be a comma, a point, a space or an apostrophe.")
        if self.thousands == self.decimal_mark:
            raise ValueError(f"{self.thousands!r} cannot be both --thousands and the --decimal mark.")
        if min(self.skip_rows, self.skip_units, self.skip_footer) < 0:
            raise ValueError("--skip-rows, --skip-units and --skip-footer cannot be negative.")
        if isinstance(self.missing, str):
            raise ValueError(f"missing must be a list of words, such as [{self.missing!r}].")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"--encoding {self.encoding!r} is unknown. Try cp1252 or utf-16.") from None

    @property
    def decimal_mark(self) -> str:
        """The decimal mark in force."""
        return self.decimal or "."
