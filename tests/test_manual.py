"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys
from datetime import date
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from pyarrow import csv

from tests.support import tables
from tests.support.checks import read_with_delta_rs
from tests.support.cli import health, output
from tests.support.manual import ROOT, example, examples, in_shell, without_schedule
from tests.support.stores import ids_of

PAGES = ["README.md", "CHANGELOG.md", *(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


def follow(page, folder):
    """Runs the examples of laketile's use in their order, and returns what they print."""
    printed = ""
    for language, text in examples(page, "sh", "python"):
        if language == "python":
            printed += in_shell(shlex.join([sys.executable, "-c", text]), folder)
        elif not text.startswith("make"):
            printed += in_shell(text.replace("/data", "data"), folder)
    return printed


def orders_of(month, customers):
    days = [date(2026, month, 1)] * len(customers)
    return pa.table({"order_date": days, "customer_id": customers})


def fragment(table):
    for piece in tables.orders(files=12, rows=100):
        write_deltalake(table, piece, mode="append")


def test_the_readme(tmp_path):
    csv.write_csv(orders_of(1, [6, 7, 8]), tmp_path / "orders.csv")
    assert "1 table" in follow("README.md", tmp_path)
    assert sorted(read_with_delta_rs(tmp_path / "data/orders")["customer_id"].to_pylist()) == [6, 8]


def test_getting_started(tmp_path):
    assert "Corner Shop" in follow("docs/getting-started.md", tmp_path)
    orders = tmp_path / "shop/Tables/dbo/orders"
    assert len(read_with_delta_rs(orders)) == 2_000_001
    assert not health(orders)["needsWork"]
    assert "orders" in (tmp_path / "shop.html").read_text()


def test_writing(tmp_path):
    for month in (2, 3):
        pq.write_table(orders_of(month, [1, 2]), tmp_path / f"2026-0{month}.parquet")
    csv.write_csv(orders_of(3, [9]), tmp_path / "march.csv")
    follow("docs/writing.md", tmp_path)
    customers = read_with_delta_rs(tmp_path / "data/orders")["customer_id"]
    assert sorted(customers.to_pylist()) == [1, 2, 9]
    assert read_with_delta_rs(tmp_path / "data/events").column_names == ["id", "at"]


def test_python(tmp_path):
    assert "9.5" in follow("docs/python.md", tmp_path)
    stock = read_with_delta_rs(tmp_path / "lakehouse/Tables/dbo/stock").sort_by("id")
    assert stock["sold"].to_pylist() == [0, 5, 0]


def test_sql(tmp_path):
    printed = output("sql", "--lakehouse", tmp_path, example("docs/sql.md", "sql"))
    assert printed.split()[-4:] == ["1", "9.50", "2", "4.25"]


@pytest.mark.parametrize("language", ["cron", "sh"])
def test_maintenance(tmp_path, language):
    recipe = example("docs/maintenance.md", language).replace("/data", "data")
    table = tmp_path / "data/sales/Tables/dbo/FactSales"
    fragment(table)
    for _ in range(2):
        in_shell(without_schedule(recipe) if language == "cron" else recipe, tmp_path)
        assert (tables.latest_version(table), health(table)["FileCount"]) == (12, 1)


def test_cron_on_s3(s3, tmp_path):
    pieces = tables.orders(files=12, rows=100)
    s3.append(*pieces)
    settings = "".join(f"{name.upper()}={value}\n" for name, value in s3.options.items())
    (tmp_path / "laketile.env").write_text(settings)
    recipe = without_schedule(example("docs/storage.md", "cron"))
    in_shell(re.sub("/etc/|/tmp/", "./", recipe).replace("s3://lake/tables", s3.url), tmp_path)
    assert (len(s3.delta_rs().file_uris()), s3.ids()) == (1, ids_of(pieces))


def test_the_notebook_recipe_on_a_folder(tmp_path):
    fragment(tmp_path / "Tables/dbo/sales")
    recipe = re.sub('abfss://[^"]*', str(tmp_path), example("docs/storage.md", "python"))
    credentials = SimpleNamespace(getToken=lambda _: "dummy")
    exec(recipe, {"notebookutils": SimpleNamespace(credentials=credentials)})
    assert health(tmp_path / "Tables/dbo/sales")["FileCount"] == 1


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
