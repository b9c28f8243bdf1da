import os

import pytest

from ppl_models.extras import MissingExtra, require
from ppl_models.files.output import check_outputs, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")

    def write_half():
        with write_whole(path) as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_are_ordinary_or_those_of_the_replaced_file(tmp_path):
    (tmp_path / "ordinary").touch()
    (tmp_path / "private").touch(mode=0o600)
    for name in "new", "private":
        with write_whole(tmp_path / name) as partial:
            partial.write_text("text")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "private").read_text() == "text"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_safe_under_another_name(tmp_path, link):
    (tmp_path / "data.csv").touch()
    link(tmp_path / "data.csv", tmp_path / "alias")
    with pytest.raises(ValueError, match="also an input"):
        check_outputs([None, tmp_path / "alias"], [tmp_path / "data.csv", None])


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a", "./a"], "another output"), (["nowhere/a"], "folder does not exist"), (["."], "is a folder")],
)
def test_impossible_outputs(tmp_path, names, cause):
    with pytest.raises(ValueError, match=cause):
        check_outputs([f"{tmp_path}/{name}" for name in names])


def test_a_missing_extra_gives_the_command():
    with pytest.raises(MissingExtra, match=r'pip install "\.\[excel\]"'):
        require("no_such_module", "excel")
