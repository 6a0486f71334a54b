import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from peers import object_stores
from peers.proxy import Proxy

pytest.register_assert_rewrite("tests.support")

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=120, derandomize=True, **_COMMON)
settings.register_profile("soak", max_examples=3000, print_blob=True, **_COMMON)
settings.load_profile("quick")


@pytest.fixture
def table(tmp_path):
    """Where a test's table is to be."""
    return tmp_path / "table"


@pytest.fixture(scope="session")
def spark():
    from peers.spark import start_spark

    session = start_spark(
        threads=min(4, os.cpu_count()),
        # On tables this small, compiling a query takes longer than interpreting it.
        conf={"spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false"},
    )
    yield session
    session.stop()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with object_stores.minio(tmp_path_factory.mktemp("minio")) as emulator:
        yield emulator


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with object_stores.azurite(tmp_path_factory.mktemp("azurite")) as emulator:
        yield emulator


def _place_on(emulator):
    from tests.support.stores import Place

    with Proxy(emulator.port) as proxy:
        yield Place(emulator, proxy, uuid.uuid4().hex)


@pytest.fixture
def s3(minio):
    yield from _place_on(minio)


@pytest.fixture
def azure(azurite):
    yield from _place_on(azurite)


@pytest.fixture(params=["s3", "azure"])
def place(request):
    return request.getfixturevalue(request.param)
