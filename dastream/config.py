"""The service's configuration, and its TOML file."""

import difflib
import os
import re
import socket
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Meta, field, inspect

from dastream.errors import DastreamError
from dastream.settings import Settings
from dastream.topics import PREFIX, check_name
from dastream.transcripts.router import Hermes, Router, Subscription

MAX_CHARACTERS = 10**6


class Address(NamedTuple):
    """Where a broker is."""

    host: str
    port: int
    tls: bool
    username: str | None
    password: str | None

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Take a URL apart. `mqtt://` and the usual port may be left out."""
        try:
            parts = urlsplit(url.strip() if "://" in url else f"mqtt://{url.strip()}")
            port = {"mqtt": 1883, "mqtts": 8883}[parts.scheme]
            if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
                raise ValueError
            username, password = (part and unquote(part) for part in (parts.username, parts.password))
            port = port if parts.port is None else parts.port
        except (KeyError, ValueError):  # the URL is not repeated, as it may hold a password
            raise DastreamError(
                "write the broker as mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS"
            ) from None
        return cls(parts.hostname, port, parts.scheme == "mqtts", username, password)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


class _Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class MqttConfig(_Table, frozen=True):
    """The broker, and how to reach it."""

    broker: str | None = None
    """`mqtt://HOST:PORT`, or `mqtts://` for TLS. None is the embedded broker."""
    other_nodes: list[str] = field(default_factory=list)
    """The rest of a clustered broker. When a node fails, the next is tried."""
    embedded_port: Annotated[int, Meta(ge=0, le=65535)] = 1883
    """0 takes any free port."""
    prefix: str = PREFIX
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    """By default the system's authorities are trusted."""
    cert_file: Path | None = None
    key_file: Path | None = None
    keepalive: Annotated[int, Meta(ge=1, le=3600)] = 10
    """Seconds. A broker that is silently gone is noticed within about twice this."""
    persistent: bool = True
    """Ask the broker to keep our transcripts while we are away."""
    outbox: Annotated[int, Meta(ge=1, le=1_000_000)] = 10_000
    """Messages kept while the broker is away."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^\s/+#$]+(/[^\s/+#]+)*", self.prefix) or not self.prefix.isprintable():
            raise DastreamError(f"the prefix {self.prefix!r} must be topic levels such as 'station/dastream'")
        if any(node.tls != self.address.tls for node in self.nodes):
            raise DastreamError("mqtt.other_nodes must use TLS if, and only if, mqtt.broker does")
        if self.broker and not self.address.tls and (self.ca_file or self.cert_file or self.key_file):
            raise DastreamError("certificates are used only with TLS: start mqtt.broker with mqtts://")
        if self.key_file and not self.cert_file:
            raise DastreamError("mqtt.key_file needs mqtt.cert_file")
        if self.password_file and not (self.username or self.address.username):
            raise DastreamError("mqtt.password_file needs mqtt.username")

    @property
    def address(self) -> Address:
        """The broker's URL, taken apart."""
        return Address.parse(f"127.0.0.1:{self.embedded_port}" if self.broker is None else self.broker)

    @property
    def nodes(self) -> list[Address]:
        """It and the other nodes."""
        return [self.address, *map(Address.parse, self.other_nodes)]


class MicrophoneConfig(_Table, frozen=True):
    """One capture device."""

    device: str | None = None
    """Its name, or a part that only one device has. None is the system's default."""
    speakers: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["visitor"])
    """Who is on each channel, in order. A site's only channel serves all its speakers."""
    site: str | None = None
    """By default, the top-level `site`."""


class ConsoleConfig(_Table, frozen=True):
    """The web pages."""

    listen: str | None = None
    """`HOST:PORT`. None is off."""
    token_file: Path | None = None
    """Needed for any address but loopback."""


class RecordConfig(_Table, frozen=True):
    """Recording, for replay."""

    folder: Path | None = None
    """None is off."""
    max_mb: Annotated[float, Meta(ge=0.1, le=1e9)] = 2000
    """Above this many million bytes, the oldest parts are deleted."""


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", socket.gethostname()).strip("-")[:30] or "worker"


class FleetConfig(_Table, frozen=True):
    """Which sites this process serves. By default, all."""

    worker: str | None = None
    """This process's name, unique on its broker. By default `HOST-SITE`."""
    sites: Annotated[list[str], Meta(min_length=1)] | None = None
    """Serve only these."""
    workers: list[str] = field(default_factory=list)
    """All workers' names, the same on each. They share out the sites by a hash."""


class MetricsConfig(_Table, frozen=True):
    """Prometheus."""

    listen: str | None = None
    """`HOST:PORT`. None is off."""


class HomeAssistantConfig(_Table, frozen=True):
    """MQTT discovery."""

    discovery: bool = False
    prefix: Annotated[str, Meta(pattern=r"^[\w-]+(/[\w-]+)*\Z")] = "homeassistant"


class Config(_Table, frozen=True):
    """Everything that `dastream run` can be told."""

    model: str = "kiosk-en"
    """A shipped model's name, or a path."""
    site: str = "kiosk"
    """The site of this machine's microphones."""
    profiles: Path | None = None
    """The profile folder. Without one, corrections last until the service stops."""
    microphones: list[MicrophoneConfig] = field(default_factory=lambda: [MicrophoneConfig()])
    mqtt: MqttConfig = field(default_factory=MqttConfig)
    engine: Settings = field(default_factory=Settings)
    subscribe: list[Subscription] = field(default_factory=list)
    hermes: Hermes | None = None
    console: ConsoleConfig = field(default_factory=ConsoleConfig)
    record: RecordConfig = field(default_factory=RecordConfig)
    fleet: FleetConfig = field(default_factory=FleetConfig)
    metrics: MetricsConfig = field(default_factory=MetricsConfig)
    home_assistant: HomeAssistantConfig = field(default_factory=HomeAssistantConfig)

    def __post_init__(self) -> None:
        channels, fleet = self.channels, self.fleet
        for site in (self.site, *(site for site, _ in channels), *(fleet.sites or ())):
            check_name("site", site)
        for site, speaker in channels:
            check_name("speaker", speaker)
            if channels.count((site, speaker)) > 1:
                raise DastreamError(
                    f"two channels at {site} are both {speaker!r}: set each microphone's speakers"
                )
        if self.hermes:
            check_name("speaker", self.hermes.speaker)
        for worker in (self.worker, *fleet.workers):
            check_name("worker", worker)
        if fleet.workers and self.worker not in fleet.workers:
            raise DastreamError(
                f"this worker, {self.worker!r}, is not in fleet.workers: add it, or set fleet.worker"
            )

    @property
    def worker(self) -> str:
        """This process's name on the broker."""
        return self.fleet.worker or f"{_host_name()}-{self.site}"[:64]

    @property
    def channels(self) -> list[tuple[str, str]]:
        """The site and speaker of each local microphone channel."""
        return [(mic.site or self.site, speaker) for mic in self.microphones for speaker in mic.speakers]

    @property
    def named_sites(self) -> list[str]:
        """The sites that are expected, as against those that turn up on the broker."""
        named = self.fleet.sites or [site for site, _ in self.channels]
        return list(dict.fromkeys(named)) or ([] if self.fleet.workers else [self.site])

    def router(self) -> Router:
        """A reader of the topics that this service subscribes to."""
        return Router(
            self.mqtt.prefix,
            self.subscribe,
            settings=self.engine,
            hermes=self.hermes,
            sites=self.fleet.sites,
            site=self.site,
        )


def load_config(path: Path | None) -> Config:
    """The file's configuration, or the defaults. Paths count from the file, and may hold `~` and `$NAME`."""
    if path is None:
        return Config()

    def to_path(_: type, text: object) -> Path:
        if not isinstance(text, str) or not text:
            raise ValueError("Expected a path")
        expanded = os.path.expandvars(text)
        if unset := re.search(r"\$\{?(\w+)", expanded):
            raise ValueError(f"The environment has no {unset[1]}")
        return path.absolute().parent / os.path.expanduser(expanded)  # noqa: PTH111 (it never raises)

    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MAX_CHARACTERS + 1)
        if len(content) > MAX_CHARACTERS:
            raise DastreamError("a config may hold at most a million characters")
        document = tomllib.loads(content)
        _check_keys(document, inspect.type_info(Config), "")
        if isinstance(model := document.get("model"), str) and re.search(r"[./\\]", model):
            document["model"] = str(to_path(Path, model))
        return msgspec.convert(document, Config, strict=False, dec_hook=to_path)
    except OSError as error:
        raise DastreamError(f"cannot read the config {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DastreamError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "; retype its no-break spaces and curly quotes" if re.search("[\xa0“”„‘’]", content) else ""
        raise DastreamError(f"{path} is not valid TOML: {error}{hint}") from error
    except (DastreamError, ValueError) as error:
        raise DastreamError(f"{path}: {_in_toml_terms(str(error))}") from error


def read_secret(path: Path) -> str:
    """A password or token file's contents, without the line ending."""
    try:
        return path.read_text("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise DastreamError(f"cannot read the secret in {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise DastreamError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def host_and_port(listen: str) -> tuple[str, int]:
    """The parts of `HOST:PORT`. Without a host it is loopback."""
    host, _, port = listen.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise DastreamError(f"cannot listen on {listen!r}: write HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]") or "127.0.0.1", int(port)


def _in_toml_terms(message: str) -> str:
    """msgspec's message, with the key first and without JSON's names for things."""
    problem, _, key = message.replace(" | null`", "`").replace("`object`", "a table").partition(" - at `$.")
    if problem == "Expected `array`, got a table":
        problem = f"write [[{key[:-1]}]], with double brackets"
    return f"{key[:-1]}: {problem[0].lower()}{problem[1:]}" if key else problem


def _keys(kind: inspect.Type) -> dict[str, inspect.Type]:
    """The keys of a table, of a list of tables or of an optional table."""
    if isinstance(kind, inspect.StructType):
        return {key.encode_name: key.type for key in kind.fields}
    if isinstance(kind, inspect.UnionType):
        return _keys(kind.types[0])
    return _keys(kind.item_type) if isinstance(kind, inspect.CollectionType) else {}


def _all_keys(kind: inspect.Type, table: str = "") -> Iterator[tuple[str, str]]:
    for key, inner in _keys(kind).items():
        yield key, table
        yield from _all_keys(inner, key)


def _check_keys(value: Any, kind: inspect.Type, table: str) -> None:
    known = _keys(kind)
    for entry in value if isinstance(value, list) else [value]:
        for key, inner in entry.items() if known and isinstance(entry, dict) else ():
            if key not in known:
                name = f"{table}.{key}" if table else key
                raise DastreamError(f"unknown key {name!r}: {_suggestion(key.lower(), list(known))}")
            _check_keys(inner, known[key], key)


def _suggestion(key: str, known: list[str]) -> str:
    homes = [table for name, table in _all_keys(inspect.type_info(Config)) if name == key]
    if homes and not difflib.get_close_matches(key, known, cutoff=0.85):
        return "it belongs " + " or ".join(
            f"under [{home}]" if home else "above the first table" for home in homes
        )
    close = difflib.get_close_matches(key, known, 1)
    return f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(known)}"
