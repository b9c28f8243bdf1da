"""A report as text for a terminal."""

from io import StringIO

from rich.console import Console, Group, RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from .report import Report
from .wording import Section, printable, sections, settings

WIDTH = 100
MOST_ROWS = 12
STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}


def as_rich(report: Report) -> RenderableType:
    """The report for a rich console. All text goes in as ``Text``, which is never read as markup."""
    title = f"{printable(report.title)}: " if report.title else ""
    verdict = (report.verdict.upper(), STYLES[report.verdict])
    parts: list[RenderableType] = [Text.assemble((title, "bold"), verdict, ". ", report.headline)]
    if report.suspect:
        parts.append(Text(f"Likely mistake: {printable(report.suspect)}."))
    for section in sections(report, MOST_ROWS):
        heading = Text.assemble((f"{section.heading}: ", "bold"), (section.verdict, STYLES[section.verdict]))
        parts += [Text(), heading, Padding(_body(section), (0, 0, 0, 2), expand=False)]
    closing = [printable(note) for note in report.notes]
    if repeat := settings(report):
        closing.append("; ".join(f"{key}: {value}" for key, value in repeat.items()))
    if closing:
        parts += [Text(), *(Text(line, "dim") for line in closing)]
    return Constrain(Group(*parts), WIDTH)


def _body(section: Section) -> Group:
    parts: list[RenderableType] = [*map(Text, section.sentences)]
    if section.rows:
        table = Table(box=None, pad_edge=False, header_style="underline")
        table.add_column(section.header[0], overflow="fold")
        for heading in section.header[1:]:
            table.add_column(heading, justify="right", no_wrap=True)
        for row in section.rows:
            table.add_row(*map(Text, row))
        parts.append(table)
    return Group(*parts, *(Text(line, "dim") for line in section.footnotes))


def as_text(report: Report) -> str:
    """The report as plain text."""
    buffer = StringIO()
    Console(file=buffer, width=WIDTH, color_system=None, force_jupyter=False).print(as_rich(report))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
