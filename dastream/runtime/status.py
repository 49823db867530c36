"""What the service publishes about itself."""

from typing import Literal

import msgspec

from dastream.health import Health

MicrophoneState = Literal["opening", "ok", "absent", "frozen", "silent"]


class _Report(msgspec.Struct, frozen=True, kw_only=True, tag_field="type"):
    pass


class Device(msgspec.Struct, frozen=True):
    """A local microphone."""

    name: str
    speakers: list[str]
    state: MicrophoneState
    """`silent` is nothing but zeros."""


class SiteStatus(_Report, frozen=True, kw_only=True, tag="status"):
    """A site's health, retained on `PREFIX/SITE/status`. It is current only while its worker is online."""

    site: str
    time: str
    state: Literal["ok", "degraded", "stopped"]
    problems: list[str]
    """Why it is degraded, for people."""
    worker: str
    worker_topic: str
    """Where that worker's own status and last will are."""
    model: str
    labels: list[str]
    health: Health
    devices: list[Device]
    rejected: int
    """This site's messages that were malformed or past a limit."""
    recording: Literal["off", "on", "failed"]


class WorkerStatus(_Report, frozen=True, kw_only=True, omit_defaults=True, tag="worker"):
    """A process's status, retained on `PREFIX/_worker/NAME/status`. Its last will has no figures."""

    worker: str
    online: bool
    time: str | None = None
    version: str | None = None
    sites: int | None = None
    messages: int | None = None
    """Received for its sites since it started."""
    rejected: int | None = None
    """Those of them that were malformed or past a limit."""
    dropped: int | None = None
    """Events that a full outbox pushed out, or that the broker would not take."""
    errors: int | None = None
    """Inputs lost to a failure of its own."""
    connections: int | None = None
    """Times that it has connected to the broker."""


class CorrectionResult(_Report, frozen=True, kw_only=True, tag="correction"):
    """The answer to a `correct` message, on `PREFIX/SITE/correction`."""

    site: str
    time: str
    act: str
    label: str | None
    """Null if a correction was taken back."""
    state: Literal["learned", "refused"]
    """`learned` means that the refitted profile is in use."""
    profile: str | None
    reason: str | None
    """Why it was refused."""


def worker_topic(prefix: str, worker: str, leaf: str = "status") -> str:
    """One of a worker's own topics."""
    return f"{prefix}/_worker/{worker}/{leaf}"
