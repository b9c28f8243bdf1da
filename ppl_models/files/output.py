"""Output files are written whole or not at all, and never over an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

type PathLike = str | os.PathLike[str]


@contextmanager
def write_whole(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block ends without an error.

    A link is followed, and a file that is replaced keeps its permissions.
    """
    check_outputs([path])
    target = Path(path).resolve()
    # A private folder, unlike a private file, lets the writer create the file with ordinary permissions.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        partial = Path(folder) / target.name
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse outputs that could not be written, or would replace an input or one another.

    Call it before any work is done. None stands for an option that was not given.
    """
    taken = [(Path(path), "an input") for path in inputs if path is not None]
    for output in (Path(path) for path in outputs if path is not None):
        folder = output.resolve().parent
        if not folder.is_dir():
            raise ValueError(f"Cannot write {output}: its folder does not exist.")
        if output.exists() and not output.is_file():
            raise ValueError(f"Cannot write {output}: it is a folder or a device. Give the name of a file.")
        for other, role in taken:
            if _same_file(output, other):
                raise ValueError(f"Cannot write {output}: it is also {role}. Choose another name.")
        if not os.access(folder, os.W_OK) or (output.exists() and not os.access(output, os.W_OK)):
            raise ValueError(f"Cannot write {output}: permission is denied.")
        taken.append((output, "another output"))


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
