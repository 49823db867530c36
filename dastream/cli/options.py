"""Options that the commands which talk to a broker share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, cast

from dastream.errors import DastreamError
from dastream.runtime.logs import start_logging

if TYPE_CHECKING:
    from dastream.config import Config

__all__ = [
    "add_broker_arguments",
    "add_part_arguments",
    "config_from",
    "service_config_from",
    "start_logging",
]


def add_broker_arguments(
    parser: argparse.ArgumentParser,
    site_help: str = "the site's name (default: kiosk)",
    broker_help: str = "mqtt://HOST:PORT, or mqtts:// for TLS (default: the one that `run` embeds)",
) -> None:
    """Add `--config`, `--broker`, `--prefix` and `--site`."""
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML config; options override it")
    parser.add_argument("--broker", metavar="URL", help=broker_help)
    parser.add_argument("--prefix", help="the first level of every topic (default: dastream)")
    parser.add_argument("--site", metavar="NAME", help=site_help)


def config_from(args: argparse.Namespace, **more: object) -> "Config":
    """The config file, overridden by those options and by `more`, whose keys are like `mqtt__broker`."""
    import msgspec

    from dastream.config import load_config

    def changed(table: msgspec.Struct, changes: dict[str, object]) -> msgspec.Struct:
        values = msgspec.structs.asdict(table)
        for name, value in values.items():
            inner = {
                key.removeprefix(f"{name}__"): new
                for key, new in changes.items()
                if key.startswith(f"{name}__")
            }
            values[name] = changed(value, inner) if inner else changes.get(name, value)
        return type(table)(**values)

    given = {"mqtt__broker": args.broker, "mqtt__prefix": args.prefix, "site": args.site, **more}
    config = load_config(args.config)
    return cast("Config", changed(config, {key: value for key, value in given.items() if value is not None}))


def add_part_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose a service's model, profiles and microphone."""
    add = parser.add_argument
    add("--model", metavar="M", help="a shipped model's name or a model file (default: kiosk-en)")
    add("--profiles", type=Path, metavar="DIR", help="use these profiles, and keep corrections here")
    audio = parser.add_mutually_exclusive_group()
    audio.add_argument("--device", metavar="NAME", help="the microphone, by a part of its name")
    audio.add_argument("--no-audio", action="store_true", help="open no microphone")


def service_config_from(args: argparse.Namespace, **more: object) -> "Config":
    """`config_from`, with those options too."""
    from msgspec.structs import replace

    microphones: list[object] | None = [] if args.no_audio else None
    config = config_from(args, model=args.model, profiles=args.profiles, microphones=microphones, **more)
    if args.site and config.fleet.sites and len(config.fleet.sites) == 1:  # a kiosk's only site is renamed
        config = replace(config, fleet=replace(config.fleet, sites=[args.site]))
    if not args.device:
        return config
    if len(config.microphones) != 1:
        raise DastreamError("--device needs a config with one microphone: name each device there")
    return replace(config, microphones=[replace(config.microphones[0], device=args.device)])
