"""One look for every figure, in Okabe and Ito's colours, which colour-blind readers can tell apart."""

from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
INK, GREY, PALE = "#222222", "#8C8C8C", "#E4E4E4"
EXACT, SAMPLED = BLUE, ORANGE


def shorten(text: str, width: int = 36) -> str:
    """Text that fits a label. Both ends are kept, since names often differ only at one.

    >>> shorten("w[a very long name, level 7]", 16)
    'w[a very…evel 7]'
    """
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def label_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Label an axes and drop its frame. The text is never read as mathematics, so users' names are safe."""
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.set_title(title, parse_math=False, loc="left", fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)


def add_legend(ax: Axes, loc: str = "best", columns: int = 1) -> None:
    """A plain legend whose entries stay text."""
    legend = ax.legend(loc=loc, ncols=columns, frameon=False, fontsize="small", handlelength=1.4)  # type: ignore[call-overload]
    for text in legend.get_texts():
        text.set_parse_math(False)
