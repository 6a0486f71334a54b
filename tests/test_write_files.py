"""`laketile write`, from files as people save them."""

import gzip
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from tests.support import tables
from tests.support.checks import assert_same_rows, read_with_delta_rs
from tests.support.cli import output, refusal, run
from tests.support.writes import orders, vordered

CLEAN = 'id,name,price,day\n1,"Ada, ""the"" first",1.5,2020-01-31\n2,"two\nlines é",,\n'
ROWS = [
    {"id": 1, "name": 'Ada, "the" first', "price": 1.5, "day": date(2020, 1, 31)},
    {"id": 2, "name": "two\nlines é", "price": None, "day": None},
]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def loaded(table, *arguments):
    output("write", table, *arguments)
    return read_with_delta_rs(table).to_pylist()


def test_the_three_formats_go_into_one_table(table, tmp_path):
    pieces = [orders(seed=seed) for seed in range(3)]
    pq.write_table(pieces[0], tmp_path / "a.parquet")
    csv.write_csv(pieces[1], tmp_path / "b.csv")
    lines = (json.dumps(row, default=str) + "\n" for row in pieces[2].to_pylist())
    (tmp_path / "c.jsonl").write_text("".join(lines))
    files = [tmp_path / name for name in ("a.parquet", "b.csv", "c.jsonl")]
    said = output("write", table, *files, "--cluster-by", "day", "--vorder")
    assert f"Created {table} with 1,800 rows" in said
    assert_same_rows(tables.read_files(table), pieces)
    assert vordered(table) == [True]
    result = json.loads(output("write", table, files[0], "--replace-where", "id < 700", "--json"))
    assert (result["version"], result["numDeletedRows"]) == (1, 700)


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.csv", CLEAN, []),
        (
            "a.CSV",
            "\ufeff" + CLEAN.replace("day\n", "day\r\n").replace("31\n", "31\r\n\r\n").rstrip(),
            [],
        ),
        ("a.csv", CLEAN.replace("id,name", " id , name").replace(",,\n", ",NA,NULL\n"), []),
        (
            "a.csv",
            CLEAN.replace("day\n", "day,\n  \n").replace("31\n", "31,\n").replace(",,\n", ",,,\n"),
            [],
        ),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0), []),
        ("a.tsv", CLEAN.replace(",", "\t").replace("\t ", ", "), []),
        (
            "a.txt",
            CLEAN.replace(",", ";").replace("; ", ", "),
            ["--format", "csv", "--delimiter", ";"],
        ),
    ],
    ids=range(7),
)
def test_csv_reads_the_same_however_it_was_saved(table, saved, name, content, flags):
    assert loaded(table, saved(name, content), *flags) == ROWS


@pytest.mark.parametrize("delimiter", ["§", "\udca7"])
def test_a_delimiter_cannot_cut_a_character(table, saved, delimiter):
    file = saved("a.csv", b"a\xa7b\n" + "x§y\n".encode())
    assert "one ASCII character" in run("write", table, file, "--delimiter", delimiter).stderr


def test_a_guessed_type_changes_no_value(table, saved):
    columns = {
        "zip": ["01234", "99999"],
        "phone": ["+4915", "17"],
        "card": ["12345678901234567890", "1"],
        "mixed": ["9007199254740993", "0.5"],
        "precise": ["0.1234567890123456789", "1"],
        "country": ["NA", "DE"],
        "short": ["10-11-12", "1-2-3"],
    }
    text = "\n".join(",".join(row) for row in [columns, *zip(*columns.values(), strict=True)])
    output("write", table, saved("a.csv", text))
    assert read_with_delta_rs(table).to_pydict() == columns


def test_a_late_value_counts_as_an_early_one_does(tmp_path, saved):
    rng = random.Random(1)
    columns = []
    for usual in ("12", "-1234567.8901234", "0.5", "2026-01-31", "2026-01-31 12:00:00.123456"):
        for _ in range(150):
            place = rng.randrange(len(usual) + 1)
            letters = rng.choices("0.-+e/:é x" if usual[4:5] != "-" else "é_x", k=rng.randint(1, 2))
            odd = usual[:place] + "".join(letters) + usual[place + rng.randint(0, 1) :]
            columns.append([odd] + [usual] * 120)
    types = []
    for step in (1, -1):
        rows = zip(*([f"c{n}", *values[::step]] for n, values in enumerate(columns)), strict=True)
        table = tmp_path / f"table{step}"
        output("write", table, saved("a.csv", "".join(",".join(row) + "\n" for row in rows)))
        types.append(json.loads(output("detail", table, "--json"))["columns"])
    assert types[0] == types[1]
    assert {"long", "double", "string"} <= {column.split()[1] for column in types[0]}


@pytest.mark.parametrize("last", ["TRUE", " False ", "NA", "1", "yes", "tru", "trues", "fals\x05"])
def test_a_column_is_of_booleans_only_if_its_last_value_is_one(table, saved, last):
    texts = [*["true", "False", "TRUE", "false"] * 50, last]
    output("write", table, saved("a.csv", "\n".join(["flag", *texts])))
    flags = {"true": True, "false": False, "na": None}
    words = [text.strip().lower() for text in texts]
    expected = [flags[word] for word in words] if words[-1] in flags else texts
    assert read_with_delta_rs(table)["flag"].to_pylist() == expected


def test_numbers_and_dates_that_stay_strings_are_warned_of(table, saved):
    text = 'n,day,name\n1,31/01/2024,a1\n2,01/02/2024,b2\n"1,234",02/02/2024,c3\n,,\n'
    finished = run("write", table, saved("a.csv", text))
    assert "Columns: n string, day string, name string." in finished.stdout
    first, second, third = finished.stderr.splitlines()
    assert "column n is read as strings, because of '1,234'" in first
    assert "column day is read as strings, because of '31/01/2024'" in second
    assert "lines of only delimiters" in third


def test_a_type_is_guessed_from_every_row_of_every_file(table, saved):
    first = saved(
        "a.csv", ",n,late,at\n" + "0,1,,2020-01-31\n" * 800_000 + "0,1,x,2020-01-31 12:00\n"
    )
    output("write", table, first, saved("b.csv", "N,flag\n2.5,TRUE\nNA,false\n"))
    assert json.loads(output("detail", table, "--json"))["columns"] == [
        *("_c0 long", "n double", "late string", "at timestamp", "flag boolean")
    ]


def test_files_that_disagree_on_a_type_are_read_as_text(table, saved):
    assert loaded(table, saved("a.csv", "zip\n12345\n"), saved("b.csv", "zip\n01234\n")) == [
        {"zip": "12345"},
        {"zip": "01234"},
    ]


def test_json_keeps_what_arrow_would_change(table, saved):
    lines = (
        '\ufeff{"s": "2020-01-31", "m": 12345678901234567.89, "at": "2020-01-31T12:00:00Z"}\r\n\r\n'
    )
    lines += '{"S": null}\n'.lower() * 3 + '{"r": {"l": [1]}}'
    rows = loaded(
        table,
        saved("a.json", lines),
        "--schema",
        "s STRING, m DECIMAL(20,2), at TIMESTAMP",
        "--merge-schema",
    )
    assert rows[0] == {
        "s": "2020-01-31",
        "m": Decimal("12345678901234567.89"),
        "at": datetime(2020, 1, 31, 12, tzinfo=UTC),
        "r": None,
    }
    assert rows[4]["r"] == {"l": [1]}


@pytest.mark.parametrize("spelled", ['{{"a": {}}}', '{{"r": {{"l": [ {} ]}}}}'])
@pytest.mark.parametrize("numbers", [["1.5", 2**53 + 1], [2**64 - 3], ["0.5", 1 - 2**63]])
def test_json_rounds_no_whole_number_unasked(table, saved, spelled, numbers):
    file = saved("a.json", "".join(spelled.format(number) + "\n" for number in numbers))
    assert f"{abs(numbers[-1])} would lose digits" in refusal("write", table, file)


def test_json_takes_doubles_that_are_written_whole(table, saved):
    file = saved("a.json", '{"a": 12345678901234567000, "id": 9007199254740993}\n{"a": 1.5e300}\n')
    assert loaded(table, file) == [
        {"a": 1.2345678901234567e19, "id": 2**53 + 1},
        {"a": 1.5e300, "id": None},
    ]


def test_json_keeps_a_long_beside_one_with_a_point(table, saved):
    file = saved("a.json", f'{{"a": 1.0}}\n{{"a": {2**63 - 1}}}\n{{"a": 2e3}}\n')
    assert loaded(table, file, "--schema", "a BIGINT") == [{"a": 1}, {"a": 2**63 - 1}, {"a": 2000}]
    assert "in column a, 1.5" in refusal("write", table, saved("b.json", '{"a": 1.5}'))


@pytest.mark.parametrize("other", ["x", "2026-01-31"])
def test_json_takes_fields_that_come_late(table, saved, other):
    first, last = {"a": 1, "b": None, "d": other}, {"a": 0.5, "b": "x", "c": True, "d": other}
    lines = f"{json.dumps(first)}\n" * 1_200_000 + json.dumps(last)
    output("write", table, saved("a.ndjson", lines))
    assert tables.read_files(table)[0][-1:].to_pylist() == [last]


def test_spark_s_timestamps_are_instants_at_any_depth(table, tmp_path):
    far = datetime(9999, 12, 31, 23, 59, 59, 999_999, UTC)
    rows = pa.table(
        {
            "at": [far],
            "l": [[{"at": far}]],
            "m": pa.array([[("k", far)]], pa.map_(pa.string(), pa.timestamp("us", "UTC"))),
        }
    )
    pq.write_table(
        rows, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    output(
        "write", table, tmp_path / "a.parquet", "--conf", "spark.sql.session.timeZone=Asia/Tokyo"
    )
    assert tables.read_files(table)[0].to_pylist() == rows.to_pylist()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", CLEAN.encode("utf-16"), "may be UTF-16"),
        ("a.csv", CLEAN.encode("cp1252"), "it is not UTF-8"),
        ("a.csv", "id;name\n1;a\n", "--delimiter ';'"),
        ("a.csv", "id;price\n1;1,5\n", "--delimiter ';'"),
        ("a.csv", "id,name\n1,a\n2\n", "Row #3: Expected 2 columns, got 1"),
        ("a.csv", 'id,name\n1,"a\n2,b\n', "a quote is not closed"),
        ("a.csv", "id,ID\n1,2\n", "two columns"),
        ("a.csv", "", "it has no header"),
        ("a.csv", "Orders,,,\n" + CLEAN, "may be a title"),
        ("a.csv", "id\nx\n", "in column id, 'x' does not fit the type long"),
        ("a.json", '[{"id": 1}]', "one whole object on each line"),
        ("a.json", '{"id": 1}\n{"id": "x"}\n', "changed from number to string"),
        ("a.json", '{"id":' + "[" * 10**6, "deeper than the limit"),
        ("a.parquet", "PAR1 and no more", "cannot read"),
    ],
    ids=range(14),
)
def test_a_file_that_cannot_be_read_gets_its_cause(table, saved, name, content, cause):
    output("write", table, saved("clean.csv", CLEAN))
    assert cause in refusal("write", table, saved("good.csv", CLEAN), saved(name, content))


def test_files_are_named_one_by_one(table, tmp_path, saved):
    assert "there is no such file" in refusal("write", table, tmp_path / "a.csv")
    assert "Name each file" in refusal("write", table, tmp_path)
    assert "Pass --format" in refusal("write", table, saved("a.xlsx", "PK"), exit_code=2)


def test_a_plain_folder_is_appended_to_and_overwritten(table, tmp_path):
    pq.write_table(orders(), tmp_path / "a.parquet")
    flags = [tmp_path / "a.parquet", "--using", "parquet"]
    count = f"SELECT count(*), count(DISTINCT region) FROM '{table}/*/*.parquet'"
    output("write", table, *flags, "--partition-by", "region")
    output("write", table, *flags)
    assert duckdb.execute(count).fetchall()[0] == (1200, 4)
    output("write", table, *flags, "--mode", "overwrite", "--partition-by", "region")
    assert duckdb.execute(count).fetchall()[0] == (600, 4)

    delta = tmp_path / "delta"
    output("write", delta, flags[0], "--partition-by", "region")
    for folder in (delta, delta / "region=east"):
        assert "a Delta table, or a part of one" in refusal(
            "write", folder, *flags, "--mode", "overwrite"
        )


def test_rows_and_their_numbers_survive_the_cuts_between_blocks(table, saved):
    texts = [f'line {row}\r\n"and", more' * (row % 7) + "é" for row in range(90_000)]
    texts[40_000] *= 40_000
    lines = [f'{row},"{text.replace(chr(34), 2 * chr(34))}"' for row, text in enumerate(texts)]
    rows = loaded(table, saved("a.csv", "\r\n".join(["id,text", *lines])))
    rows.sort(key=lambda row: row["id"])
    assert rows == [{"id": row, "text": text} for row, text in enumerate(texts)]
    lines[80_000] += ",more"
    assert "Row #80002:" in refusal("write", table, saved("b.csv", "\n".join(["id,text", *lines])))


def test_blocks_are_cut_between_rows_however_quotes_fall(table, saved):
    draw = random.Random(5)
    fields = {
        '5" nail': '5" nail',
        '"a\nb"': "a\nb",
        '"a""\n""b"': 'a"\n"b',
        '"a,\n,"': "a,\n,",
        '"\n"': "\n",
        '""""': '"',
        "a": "a",
    }
    rows = [draw.choices(list(fields), k=3) for _ in range(10_000)]
    filler = {row: '"' + "-\n" * draw.randrange(1500) + '"' for row in range(len(rows))}
    lines = [",".join([str(row), *picks, filler[row]]) for row, picks in enumerate(rows)]
    written = loaded(table, saved("a.csv", "\n".join(["id,a,b,c,filler", *lines])))
    assert sorted(tuple(row.values()) for row in written) == [
        (row, *map(fields.get, picks), filler[row][1:-1]) for row, picks in enumerate(rows)
    ]


@pytest.mark.parametrize("between", ["", "\n", "\r\n", '{"b":{}},\n'])
def test_json_nesting_is_counted_across_lines(table, saved, between):
    deep = f'{{"a":[{between}' * 60 + "1" + "]}" * 60
    assert "nests deeper" in refusal("write", table, saved("a.json", f'{{"n":1}}\n{deep}\n'))


def test_json_keeps_its_order_and_its_text_in_every_block(table, saved):
    rows = [{"id": row, "in": {"n": 1, "day": "2026-01-31"}, "late": None} for row in range(60_000)]
    rows[-1]["late"] = "2026-02-01 10:00:00"
    written = loaded(table, saved("a.json", "\n".join(map(json.dumps, rows))))
    assert json.dumps(sorted(written, key=lambda row: row["id"])) == json.dumps(rows)


def test_a_row_without_end_is_refused(table, saved):
    file = saved("a.csv", 'id\n"' + "x" * 10**7)
    assert "over the limit of 2" in refusal("write", table, file, "--memory-limit", "64m")
