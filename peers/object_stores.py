"""MinIO and Azurite on loopback, with dummy credentials, each with the one bucket `lake`."""

import base64
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import obstore
from minio import Minio
from pyarrow.fs import AzureFileSystem

from peers.proxy import LOOPBACK

BUILD_DIR = Path(__file__).resolve().parent.parent / "build"
BUCKET = "lake"
PUBLIC_BUCKET = "openlake"
_START_SECONDS = 60
_S3_SECRET = "dummy-secret-of-minio"
_AZURE_SECRET = base64.b64encode(b"dummy-secret-of-azurite").decode()


@dataclass(frozen=True)
class Emulator:
    url: str
    port: int
    secret: str
    options_at: Callable[[int], dict[str, str]]
    """The storage options to reach it through that port."""

    @property
    def options(self) -> dict[str, str]:
        return self.options_at(self.port)

    def store(self, prefix: str) -> Any:
        config: Any = {k: v for k, v in self.options.items() if "allow_http" not in k.lower()}
        url = f"{self.url}/{prefix}"
        return obstore.store.from_url(url, config=config, client_options={"allow_http": True})

    def upload(self, folder: Path, prefix: str) -> None:
        store = self.store(prefix)
        for path in folder.rglob("*"):
            if path.is_file():
                obstore.put(store, str(path.relative_to(folder)), path)

    def download(self, prefix: str, folder: Path) -> Path:
        store = self.store(prefix)
        for key in self.keys(prefix):
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(obstore.get(store, key).bytes())
        return folder

    def keys(self, prefix: str) -> list[str]:
        return sorted(each["path"] for each in obstore.list(self.store(prefix)).collect())


@contextmanager
def minio(folder: Path) -> Iterator[Emulator]:
    """It also has PUBLIC_BUCKET, which takes requests that are not signed."""
    port = _free_port()
    command = [BUILD_DIR / "minio/bin/minio", "server", folder, "--address", f"{LOOPBACK}:{port}"]
    settings = {"MINIO_ROOT_USER": "dummy", "MINIO_ROOT_PASSWORD": _S3_SECRET}
    settings |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_SCANNER_SPEED": "slowest"}
    with _serving([*command, "--certs-dir", folder / ".certs"], settings, port):
        client = Minio(
            f"{LOOPBACK}:{port}", access_key="dummy", secret_key=_S3_SECRET, secure=False
        )
        client.make_bucket(BUCKET)
        client.make_bucket(PUBLIC_BUCKET)
        allow = {"Effect": "Allow", "Principal": "*", "Action": "s3:*"}
        policy = {
            "Version": "2012-10-17",
            "Statement": [
                {**allow, "Resource": [f"arn:aws:s3:::{PUBLIC_BUCKET}{end}" for end in ("", "/*")]}
            ],
        }
        client.set_bucket_policy(PUBLIC_BUCKET, json.dumps(policy))
        yield Emulator(f"s3://{BUCKET}", port, _S3_SECRET, _s3_options)


@contextmanager
def azurite(folder: Path) -> Iterator[Emulator]:
    port = _free_port()
    command = [BUILD_DIR / "azurite/node_modules/.bin/azurite-blob", "--location", folder]
    flags = ["--blobHost", LOOPBACK, "--blobPort", str(port), "--silent", "--disableTelemetry"]
    settings = {"AZURITE_ACCOUNTS": f"dummy:{_AZURE_SECRET}"}
    with _serving([*command, *flags, "--skipApiVersionCheck"], settings, port):
        place = {f"{api}_storage_authority": f"{LOOPBACK}:{port}" for api in ("blob", "dfs")}
        place |= {f"{api}_storage_scheme": "http" for api in ("blob", "dfs")}
        AzureFileSystem("dummy", account_key=_AZURE_SECRET, **place).create_dir(BUCKET)
        yield Emulator(f"az://{BUCKET}", port, _AZURE_SECRET, _azure_options)


def _s3_options(port: int) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": _S3_SECRET,
        "AWS_ALLOW_HTTP": "true",
    }


def _azure_options(port: int) -> dict[str, str]:
    return {
        "endpoint": f"http://{LOOPBACK}:{port}/dummy",
        "account_name": "dummy",
        "account_key": _AZURE_SECRET,
        "allow_http": "true",
    }


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@contextmanager
def _serving(command: Sequence[Any], settings: Mapping[str, str], port: int) -> Iterator[None]:
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env={**os.environ, **settings}, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read().decode()}")
                time.sleep(0.05)
            yield
        finally:
            server.kill()
            server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
