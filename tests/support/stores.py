"""A table's place on an emulator, behind a proxy."""

import json
from collections import Counter

from deltalake import DeltaTable, write_deltalake

from tests.support.cli import output


class Place:
    def __init__(self, emulator, proxy, name):
        self.emulator, self.proxy, self.name = emulator, proxy, name
        self.url = f"{emulator.url}/{name}"
        self.options = emulator.options_at(proxy.port)
        # As keywords for the package, and as flags.
        self.on = {"storage_options": self.options}
        self.flags = [f"--storage-option={key}={value}" for key, value in self.options.items()]

    def command(self, name, *arguments):
        return json.loads(output(name, self.url, *arguments, "--json", *self.flags))

    def files(self):
        return self.emulator.keys(self.name)

    def delta_rs(self, within=""):
        """Not through the proxy."""
        return DeltaTable(self.url + within, storage_options=self.emulator.options)

    def rows(self, within=""):
        return self.delta_rs(within).to_pyarrow_table(engine="datafusion")

    def ids(self, within=""):
        return Counter(self.rows(within)["id"].to_pylist())

    def append(self, *pieces, **keywords):
        for piece in pieces:
            options = self.emulator.options
            write_deltalake(self.url, piece, mode="append", storage_options=options, **keywords)

    def misbehave(self, verdict, applies, times=1):
        """Returns the requests that have met it."""
        met = []

        def rule(request):
            if len(met) < times and applies(request):
                met.append(request)
                return verdict
            return None

        self.proxy.rule = rule
        return met


def is_commit(request):
    return request.method == "PUT" and request.target.endswith(".json")


def ids_of(pieces):
    return Counter(id for piece in pieces for id in piece["id"].to_pylist())
