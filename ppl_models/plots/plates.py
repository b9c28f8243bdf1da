"""A model's plate diagram, which Graphviz lays out."""

from io import BytesIO

import matplotlib.pyplot as plt
import pymc as pm
from matplotlib.axes import Axes

from ppl_models.extras import require

DPI = 200
FONT = "Helvetica"


def plot_plates(model: pm.Model, *, ax: Axes | None = None) -> Axes:
    """The model as a graph: observed variables are shaded, and a plate repeats what it holds.

    It needs the ``graphviz`` package and Graphviz's ``dot`` program, and says which of them is missing.

    Parameters
    ----------
    model : pymc.Model
    ax : Axes, optional

    Examples
    --------
    >>> plot_plates(declare(prior, X=X, y=y))  # doctest: +SKIP
    """
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a PyMC model, as from declare, but is a {type(model).__name__}")
    graphviz = require("graphviz", "notebooks")
    # From left to right, arrows miss the plates' labels, which lie along the bottom.
    graph = pm.model_to_graphviz(model, graph_attr={"dpi": str(DPI), "rankdir": "LR", "fontname": FONT})
    graph.node_attr["fontname"] = FONT
    try:
        picture = graph.pipe(format="png")
    except graphviz.ExecutableNotFound as error:
        raise RuntimeError(
            "A plate diagram needs Graphviz's dot program, which is not on the PATH. "
            "Install it with: apt install graphviz, brew install graphviz, or conda install graphviz"
        ) from error
    pixels = plt.imread(BytesIO(picture))
    if ax is None:
        ax = plt.subplots(figsize=(pixels.shape[1] / DPI, pixels.shape[0] / DPI), layout="constrained")[1]
    ax.imshow(pixels)
    ax.set_axis_off()
    return ax
