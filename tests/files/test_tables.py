from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppl_models.files.delimited import parse_csv
from ppl_models.files.format import TableFormat
from ppl_models.files.tables import read_table

CLEAN = "y,x,group\n1.5,1234.5,a\n2.25,-3,é\n4,0.125,a\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COLUMNS = {"y": [1.5, 2.25, 4], "x": [1234.5, -3, 0.125], "group": ["a", "é", "a"]}


def columns(source, **options):
    table = read_table(source, TableFormat(**options))
    return {name: table.column(name).tolist() for name in COLUMNS}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n\n" + CLEAN.replace("a\n2", "a\n\n   \n,,\n2") + ",,\n\n",
    "blank rows with CRLF": ("\n\n" + CLEAN.replace("a\n2", "a\n\n2")).replace("\n", "\r\n"),
    "quotes": "\ufeff" + "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "capitals": CLEAN.replace("y,x,group", "Y,X,GROUP"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "typographic minus": CLEAN.replace("-", "−"),
    "a comma in a name": "note, long;" + CLEAN.replace(",", ";").replace("\n", "\n;"),
    "a note of two lines": 'y,x,group,note\n1.5,1234.5,a,"one,\ntwo"\n2.25,-3,é,\n4,0.125,a,\n',
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_that_need_no_option(saved, content):
    assert columns(saved(content)) == COLUMNS


MENDED = {
    "decimal comma": (EUROPEAN, r"Row 2, column 'y': '1,5'.*--decimal ,", {"decimal": ","}),
    "thousands": (CLEAN.replace("1234.5", '"1,234.5"'), '--thousands ","', {"thousands": ","}),
    "both": (EUROPEAN.replace("1234", "1.234"), "--decimal ,", {"decimal": ",", "thousands": "."}),
    "thin space": (EUROPEAN.replace("1234", "1\u202f234"), "--decimal ,", {"decimal": ",", "thousands": " "}),
    "Windows": (CLEAN.encode("cp1252"), "--encoding cp1252", {"encoding": "cp1252"}),
    "UTF-16": (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
    "title": ("Results\n\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
    "padded title": ("Results,,\n,,\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
    "details": ("Exported,today\nBy,me\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
    "separator line": ("sep=,\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
    "units": (CLEAN.replace("group\n", "group\nkg,cm,\n"), "Row 2.*--skip-units 1", {"skip_units": 1}),
    "totals": (CLEAN + "7.75,1231.625,Total\n", "row 5 .*--skip-footer 1", {"skip_footer": 1}),
    "source": (CLEAN + "\nSource: a survey\n", "row 6 .*--skip-footer", {"skip_footer": 1}),
}


@pytest.mark.parametrize(("content", "message", "options"), MENDED.values(), ids=MENDED)
def test_the_message_names_the_option_that_mends_the_file(saved, content, message, options):
    with pytest.raises(ValueError, match=message):
        columns(saved(content))
    assert columns(saved(content), **options) == COLUMNS


REFUSED = {
    "stray word": (CLEAN.replace("-3", "three"), "Row 3, column 'x': 'three'"),
    "after blank rows": (CLEAN.replace("2.25,-3", "\n  \n2.25,#DIV/0!"), "Row 5, column 'x'"),
    "percentages": ("y,x,group\n1,5%,a\n2,7%,a\n", "'5%' is not a number"),
    "units": ("y,x,group\n1,5 kg,a\n2,7 kg,a\n", "'5 kg' is not a number"),
    "currency": ("y,x,group\n1,$5,a\n2,$7,a\n", "'.5' is not a number"),
    "dates": ("y,x,group\n1,2024-01-31,a\n2,2024-02-01,a\n", "holds dates"),
    "typed dates": ("y,x,group\n1,31/01/2024,a\n2,01/02/2024,a\n", "'31/01/2024' is not a number"),
    "a category in capitals": (CLEAN + "5,1,A\n", r"'a' in row 2 and 'A' in row 5.*C\(group\)"),
    "a category with a stop": (CLEAN + "5,1,a.\n", r"'a' in row 2 and 'a\.' in row 5"),
    "a category in wide letters": (CLEAN + "5,1,\uff41\n", "'a' in row 2 and '\uff41' in row 5"),
    "unquoted comma": (CLEAN.replace("2.25", "2,25"), "row 3 has 4 fields.*decimal comma"),
    "cut short": (CLEAN[:-6], "row 4 has 2 fields"),
    "open quote": (CLEAN.replace("5,a\n2", '5,"a\n2'), "quote in row 2"),
    "twice named": (CLEAN.replace("y,x", "y,y"), "2 columns are named 'y'"),
    "misspelt": (CLEAN.replace("group", "groups"), "Did you mean 'groups'"),
    "thousands point": ("y;x;group;z\n1;1.234;a;0,5\n2;950;b;1,5\n", "1.234 in row 2 is ambiguous"),
    "unlabelled sums": ("y,x,group\n1,2,a\n3,5,b\n4,1,a\n2,2,b\n10,10,Summe\n", "row 6 looks like a summary"),
    "late byte": (CLEAN.replace("é", "e").encode() + b"1,2,a\n" * 9000 + b"1,2,\xe9\n", "--encoding"),
    "empty": ("", "is empty"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_files_that_cannot_be_trusted(saved, content, message):
    with pytest.raises(ValueError, match=message):
        columns(saved(content))


def test_notes_of_two_lines_throughout_a_large_file():
    content = b"y,note\n" + b'1,"one\ntwo"\n' * 300_000
    assert parse_csv(content, TableFormat())["y"].sum() == 300_000


def test_one_column_with_a_decimal_comma(saved):
    path = saved("y\n1,5\n2,25\n")
    with pytest.raises(ValueError, match="--decimal ,"):
        read_table(path).column("y")
    assert read_table(path, TableFormat(decimal=",")).column("y").tolist() == [1.5, 2.25]


def test_missing_words_can_be_chosen(saved):
    path = saved("x,region\n-999,NA\n2,EU\n")
    assert read_table(path).column("region").isna().tolist() == [True, False]
    table = read_table(path, TableFormat(missing=["-999"]))
    assert table.column("region").tolist() == ["NA", "EU"]
    assert table.column("x").isna().tolist() == [True, False]


def test_categories_with_digits_stay_categories(saved):
    table = read_table(saved("age,class\n18-24,1st\n25-34,2nd\n65+,crew\n"))
    assert table.column("age").tolist() == ["18-24", "25-34", "65+"]
    assert table.column("class").tolist() == ["1st", "2nd", "crew"]


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(COLUMNS)
    frame.set_index("group").to_parquet(tmp_path / "data.PARQUET")
    exact = frame.assign(x=[Decimal(str(x)) for x in COLUMNS["x"]])
    for source in tmp_path / "data.PARQUET", frame.convert_dtypes(), pl.DataFrame(COLUMNS), exact:
        assert columns(source) == COLUMNS
    with pytest.raises(ValueError, match="numbers stored as text"):
        columns(frame.astype(str))
    with pytest.raises(ValueError, match="Row 1, column 'x': 'oops'"):
        columns(frame.assign(x=[1.5, "oops", 3]))


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "data.xlsx"
    for row in (
        [],
        ["A title\nof two lines"],
        list(COLUMNS),
        [1.5, "1234,5", "a"],
        [2.25, -3, "é"],
        [4, 0.125, "a"],
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(path)
    with pytest.raises(ValueError, match="--skip-rows 2"):
        columns(path)
    with pytest.raises(ValueError, match=r"Row 4, column 'x'.*--decimal ,"):
        columns(path, skip_rows=2)
    assert columns(path, skip_rows=2, decimal=",") == COLUMNS

    book.create_sheet("Notes", 0).append(["Read me"])
    book.save(path)
    assert columns(path, skip_rows=2, decimal=",") == COLUMNS

    book["Notes"].append(["y", "the response"])
    book.save(path)
    with pytest.raises(ValueError, match="--sheet: 'Notes', 'Sheet'"):
        columns(path)
    assert columns(path, skip_rows=2, decimal=",", sheet="Sheet") == COLUMNS


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet"])
def test_a_file_that_is_not_what_its_name_says(saved, name):
    with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
        read_table(saved(CLEAN, name))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
)
def test_every_digit_survives(values, separator, decimal):
    content = pd.DataFrame({"a": values, "b": values}).to_csv(sep=separator, decimal=decimal, index=False)
    np.testing.assert_array_equal(parse_csv(content.encode(), TableFormat(decimal=decimal))["b"], values)


def test_categories_that_only_look_alike_can_be_kept_apart(saved):
    table = read_table(saved("genotype,grade\nAA,A+\nAa,A\naa,A-\n"), TableFormat())
    assert table.column("genotype", "categories").tolist() == ["AA", "Aa", "aa"]
    assert table.column("grade").tolist() == ["A+", "A", "A-"]
