import gzip
from contextlib import ExitStack

import pytest

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake.commandline.options import parse
from fuzzyspark.lake.reading.selection import select
from fuzzyspark.lake.reading.sources import read_table

CLEAN = "zip,net spend,n\n00123,1.5,2\nNA,1234.25,\nZürich,-3,4\n"
ROWS = [("00123", 1.5, 2.0), ("NA", 1234.25, None), ("Zürich", -3.0, 4.0)]


def read(spark, tmp_path, content, *options, name="t.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    parsed = parse(["fit", "--input", str(tmp_path), "--output", "-", *options])
    with ExitStack() as cleanup:
        table = read_table(spark, parsed, ["net_spend", "n"], cleanup)
        return [tuple(row) for row in table.typed(select(["net_spend", "n"], table.df.columns, "")).collect()]


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and blank rows": "Sales, 2026\n,,\n\n" + CLEAN.replace("\nNA", "\n,,\n \nNA") + "\n\n",
    "header as typed": CLEAN.replace("net spend,n", " Net  Spend , N"),
    "spellings": CLEAN.replace("1234.25,", '"1,234.25",N/A').replace("-3", " -3.0e0 "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(spark, tmp_path, form):
    assert read(spark, tmp_path, FORMS[form]) == ROWS


def test_gzip_quoted_line_breaks_and_named_encodings(spark, tmp_path):
    broken = CLEAN.replace("00123", '"a ""b"",\nc"')
    assert read(spark, tmp_path, gzip.compress(broken.encode()), name="t.csv.gz") == [('a "b",\nc', 1.5, 2), *ROWS[1:]]
    (tmp_path / "t.csv.gz").unlink()
    for encoding in ("windows-1252", "UTF-16"):
        assert read(spark, tmp_path, CLEAN.encode(encoding), "--encoding", encoding) == ROWS


FAULTS = {
    "'net spend' holds '5d'": CLEAN.replace("1.5", "5d"),
    "header's 3 fields.*00123,1,5,2": CLEAN.replace("1.5", "1,5"),
    "header's 3 fields.*'x,7'": CLEAN + "x,7\n",
    "--encoding": CLEAN.encode("latin-1"),
    "not UTF-8": CLEAN.encode("utf-16"),
    "ambiguous.*--decimal": "net spend;n\n1,234;2\n",
    "mixed": "net spend;n\n1,5;2.5\n",
    "quote is not closed": 'n,net spend,zip\n1,2,"a\n3,4,b\n5,6,c\n',
    "different orders": CLEAN + "n,zip,net spend\n",
    "totals of the other rows": CLEAN + "Total,1232.75,6\n",
    "more than once": "n,N,net spend\n1,2,3\n",
    "empty": "\n",
}


@pytest.mark.parametrize("words", FAULTS)
def test_what_cannot_be_read_is_named(spark, tmp_path, words):
    with pytest.raises(InputError, match=words):
        read(spark, tmp_path, FAULTS[words])
