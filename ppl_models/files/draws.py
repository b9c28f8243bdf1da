"""Posterior draws from other samplers' files, and ours for them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, product
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ..extras import require
from .columns import Table
from .delimited import parse_csv
from .format import MISSING_WORDS, TableFormat
from .output import PathLike, write_whole
from .stan import STAN_STATISTICS, kept_draws

NETCDF = {".nc", ".nc4", ".netcdf", ".cdf", ".h5"}
CHAIN_COLUMNS = ("chain", ".chain", "chain__")
DRAW_COLUMNS = ("draw", ".draw", "draw__", "iteration", ".iteration", "iter", "iter__")
ELEMENT = re.compile(r"(?P<name>[^\[]+)\[(?P<brackets>.+)\]|(?P<stem>.+?)(?P<dots>(?:\.\d+)+)")

# One chain's variables by ArviZ group, each with a `draw` dimension.
type Chain = dict[str, xr.Dataset]


def read_draws(paths: PathLike | Iterable[PathLike]) -> xr.DataTree:
    """Read ArviZ netCDF, CmdStan CSV or plain CSV, and join the files' chains.

    In CSV, elements are named ``w.1`` or ``w[1]``, counting from 0 or 1, or by label as in ``w[slope]``.
    A plain CSV file has a ``chain`` column, unless there is a file for each chain.

    Returns
    -------
    xarray.DataTree
        With the group ``posterior``, and ``sample_stats`` where the files have any. Warm-up is left out.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise ValueError("Name at least one file of draws.")
    chains: list[tuple[str, Chain]] = []
    for path in files:
        try:
            if path.suffix.lower() in NETCDF:
                found = _read_netcdf(path)
            else:
                found = _read_csv(path, alone=len(files) == 1)
        except ValueError as error:
            raise ValueError(f"Cannot read {path}: {error}") from None
        chains += [(f"chain {label} of {path}", chain) for label, chain in found.items()]
    return _join(chains)


def save_draws(samples: xr.DataTree, path: PathLike) -> None:
    """Write draws as netCDF that ArviZ opens."""
    require_netcdf()
    samples = samples.copy()
    for node in samples.subtree:
        node.attrs = {key: _storable(value) for key, value in node.attrs.items()}
    with write_whole(path) as partial:
        samples.to_netcdf(partial, engine="h5netcdf")


def require_netcdf() -> None:
    """Raise unless netCDF can be read and written. Call it before sampling draws that are to be saved."""
    require("h5netcdf", "netcdf")
    require("h5py", "netcdf")


def _storable(value: object) -> object:
    return value if isinstance(value, str | int | float) and not isinstance(value, bool) else str(value)


def _read_netcdf(path: Path) -> dict[object, Chain]:
    require_netcdf()
    with path.open("rb") as file:
        try:
            with xr.open_datatree(file, engine="h5netcdf") as tree:
                groups = {name: tree[name].to_dataset().load() for name in tree.children}
                groups = groups or {"posterior": tree.to_dataset().load()}
        except (OSError, ValueError) as error:
            raise ValueError(f"it is not a whole netCDF-4 file ({error}).") from None
    groups = {
        name: group
        for name, group in groups.items()
        if name in ("posterior", "sample_stats") and group.sizes.get("chain") and "draw" in group.dims
    }
    if "posterior" not in groups:
        raise ValueError("it has no posterior group with the dimensions chain and draw.")
    return {
        index + 1: {name: group.isel(chain=index, drop=True) for name, group in groups.items()}
        for index in range(groups["posterior"].sizes["chain"])
    }


def _read_csv(path: Path, alone: bool) -> dict[object, Chain]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise ValueError("it is not UTF-8 text, nor named .nc as netCDF is.") from None
    form = TableFormat(missing=[*MISSING_WORDS, "-nan"])
    try:
        # Comments become blank lines, so that rows keep their numbers.
        table = Table(parse_csv(re.sub(r"(?m)^#.*", "", text).encode(), form), form, typed=False)
        by_role = {name.lower(): name for name in table.names}
        chain = next((by_role[name] for name in CHAIN_COLUMNS if name in by_role), None)
        if chain is None and "lp__" not in by_role and alone:
            raise ValueError(
                "its first row has no column named chain. Add one, or give a file for each chain."
            )
        # R and pandas save their row numbers under an empty name.
        frame = pd.DataFrame({name: table.column(name) for name in table.names if name})
    except ValueError as error:
        raise ValueError(_without_options(str(error))) from None
    counters = [by_role[name] for name in DRAW_COLUMNS if name in by_role]
    if "lp__" in frame and chain is None:
        frame = kept_draws(frame, text)
    if frame.empty:
        raise ValueError("it holds no draws.")
    if "lp__" not in frame and frame.isna().any(axis=None):
        row = frame.isna().any(axis="columns").idxmax()
        raise ValueError(f"row {row} has no value in column {frame.loc[row].isna().idxmax()!r}.")

    chains: dict[object, Chain] = {}
    for label, rows in frame.groupby(chain, observed=True, dropna=False) if chain else [(1, frame)]:
        if counters:
            if (repeated := rows[counters[0]].duplicated()).any():
                raise ValueError(f"row {repeated.idxmax()} repeats a {counters[0]} of chain {label}.")
            rows = rows.sort_values(counters[0])
        rows = rows.drop(columns=[chain, *counters], errors="ignore").select_dtypes(exclude="category")
        statistics = [name for name in rows if name.endswith("__") or name == "diverging"]
        stats = rows[statistics].rename(columns=STAN_STATISTICS)
        stats = stats.astype({"diverging": bool} if "diverging" in stats else {})
        chains[label] = {"posterior": _variables(rows.drop(columns=statistics).astype(float))}
        if statistics:
            chains[label]["sample_stats"] = _variables(stats)
    return chains


def _without_options(message: str) -> str:
    """Programs write draws, so the reader takes none of the options that mend a table made by hand."""
    fault, *advice = re.split(r"(?<=\.) (?=[A-Z])", message)
    kept = [sentence for sentence in advice if "--" not in sentence and "C(" not in sentence]
    return " ".join([fault, *(kept or ["Draws need one row of names, then numbers with a decimal point."])])


def _variables(rows: pd.DataFrame) -> xr.Dataset:
    """Gather the columns of each vector or matrix by their indices, in whatever order they stand."""
    elements: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for column in rows:
        name, index = column, list[str]()
        if match := ELEMENT.fullmatch(column):
            name = match["name"] or match["stem"]
            index = match["brackets"].split(",") if match["brackets"] else match["dots"].split(".")[1:]
        elements[name][tuple(part.strip() for part in index)] = column

    variables = {}
    for name, columns in elements.items():
        if len({len(index) for index in columns}) > 1:
            raise ValueError(f"the columns of {name!r} differ in their number of indices.")
        axes = [list(dict.fromkeys(labels)) for labels in zip(*columns, strict=True)]
        dims = [f"{name}_dim_{number}" for number in range(len(axes))]
        labelled = {dim: axis for dim, axis in zip(dims, axes, strict=True) if not "".join(axis).isdecimal()}
        for dim, axis in zip(dims, axes, strict=True):
            if dim not in labelled:
                axis.sort(key=int)
                if int(axis[0]) > 1 or int(axis[-1]) - int(axis[0]) >= len(axis):
                    raise ValueError(f"some elements of {name!r} have no column: it has {', '.join(axis)}.")
        shape = [len(axis) for axis in axes]
        if prod(shape) != len(columns):
            raise ValueError(f"{name!r} has {len(columns)} columns, too few for its shape {tuple(shape)}.")
        values = rows[[columns[index] for index in product(*axes)]].to_numpy().reshape(len(rows), *shape)
        variables[name] = xr.DataArray(values, dims=["draw", *dims], coords=labelled)
    return xr.Dataset(variables)


def _join(chains: list[tuple[str, Chain]]) -> xr.DataTree:
    def shapes(chain: Chain) -> dict[object, tuple[int, ...]]:
        return {name: values.shape for name, values in chain["posterior"].items()}

    first_name, first = chains[0]
    if not shapes(first):
        raise ValueError(f"There are no parameters in {first_name}.")
    length = first["posterior"].sizes["draw"]
    for name, chain in chains[1:]:
        if (own := chain["posterior"].sizes.get("draw")) != length:
            raise ValueError(f"Chains differ in length: {name} has {own} draws, and {first_name} {length}.")
        if shapes(chain) != shapes(first):
            raise ValueError(f"The parameters in {name} differ from those in {first_name}.")
    # A chain that never moved may well equal another, and is for the checker to judge.
    moving = [
        (name, c["posterior"]) for name, c in chains if c["posterior"].diff("draw").any().to_dataarray().any()
    ]
    for (name, draws), (other_name, other) in combinations(moving, 2):
        if draws.equals(other):
            raise ValueError(f"The same draws are in {name} and {other_name}. Give each chain its own seed.")

    groups = {}
    for group in (name for name in first if all(name in chain for _, chain in chains)):
        shared = [name for name in first[group] if all(name in chain[group] for _, chain in chains)]
        parts = [chain[group][shared].assign_coords(draw=np.arange(length)) for _, chain in chains]
        parts = [part.reindex_like(parts[0]) for part in parts]
        groups[group] = xr.concat(parts, "chain", join="exact").assign_coords(chain=np.arange(len(parts)))
    return xr.DataTree.from_dict(groups)
