"""Summarise tables where they are: in this process, or on the workers that hold a Dask array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .tables import Table

FAN_IN = 8


def reduce_rows[S](summarize: Callable[..., S], **tables: Table) -> S:
    """``summarize(first_row, **tables)``. On Dask arrays it runs by chunk, and only summaries travel."""
    lazy = [table for table in tables.values() if hasattr(table, "to_delayed")]
    if not lazy:
        return summarize(0, **tables)

    import dask
    import dask.array

    heights = lazy[0].chunks[0]
    chunks = [
        dask.array.asarray(table).rechunk((heights, -1)[: table.ndim]).to_delayed().ravel()
        for table in tables.values()
    ]
    summaries: list[Any] = [
        dask.delayed(summarize)(int(first_row), **dict(zip(tables, pieces, strict=True)))
        for first_row, *pieces in zip(np.cumsum([0, *heights[:-1]]), *chunks, strict=True)
    ]
    while len(summaries) > 1:
        summaries = [dask.delayed(sum)(summaries[i : i + FAN_IN]) for i in range(0, len(summaries), FAN_IN)]
    return summaries[0].compute()
