"""What the engine is to run with."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

lazy from laketile._bucket import Bucket

Path = str | os.PathLike[str]
Size = int | str
Setting = str | bool | int | float
CredentialProvider = Callable[[], Any]


class Resources(TypedDict, total=False):
    conf: Mapping[str, Setting]
    threads: int
    memory_limit: Size
    storage_options: Mapping[str, Setting]
    credential_provider: CredentialProvider
    """Gives a bearer token, or one of obstore's credentials. It is asked again as they expire."""


def text_of(value: Setting | Path) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass
class Run:
    conf: dict[str, str] = field(default_factory=dict)
    threads: int | None = None
    memory_limit: str | None = None
    storage_options: dict[str, str] = field(default_factory=dict, repr=False)
    credential_provider: CredentialProvider | None = field(default=None, repr=False)
    executors: Any = None
    _buckets: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, resources: Mapping[str, Any]) -> Run:
        conf, options = (
            {name: text_of(value) for name, value in (resources.get(each) or {}).items()}
            for each in ("conf", "storage_options")
        )
        limit = resources.get("memory_limit")
        return cls(
            conf,
            resources.get("threads"),
            None if limit is None else str(limit),
            options,
            resources.get("credential_provider"),
            resources.get("executors"),
        )

    def connect(self, bucket: str, options: Mapping[str, str]) -> Any:
        if bucket not in self._buckets:
            given = {**self.storage_options, **options}
            self._buckets[bucket] = Bucket(bucket, given, self.credential_provider)
        return self._buckets[bucket]
