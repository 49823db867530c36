"""`dastream replay`: a recorded session through the engine again."""

import argparse
import asyncio
import dataclasses
import functools
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from dastream.cli.options import add_broker_arguments, config_from, start_logging
from dastream.config import Config, MqttConfig
from dastream.corpus.reader import read_corpus
from dastream.corpus.writer import write_corpus
from dastream.errors import DastreamError
from dastream.events import Act, Event
from dastream.runtime.display import Display
from dastream.sessions.expectations import EXPECTED_FILE, as_lines, differences
from dastream.sessions.player import as_if_live, pace, replay
from dastream.sessions.reader import Run, read_session
from dastream.sessions.timed_words import run_from_files
from dastream.tagging.model import Model
from dastream.terminal import printable
from dastream.topics import qos_of, topic_of

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "session",
        nargs="?",
        type=Path,
        metavar="SESSION",
        help="a folder from `run --record`, or a sound file",
    )
    add("--words", type=Path, metavar="FILE", help="a sound file's timed words, as JSON Lines")
    add("--model", metavar="M", help="a shipped model's name or a model file (default: the recorded one)")
    add("--profiles", type=Path, metavar="DIR", help="start with these profiles instead of the recorded ones")
    add("--json", action="store_true", help="print the final act events, one a line")
    add("--events", action="store_true", help="print every event as JSON: partials, turns and dialogs too")
    expected: dict[str, Any] = {"nargs": "?", "const": True, "metavar": "FILE"}
    add("--check", **expected, help=f"fail if the finals differ from FILE (default: SESSION/{EXPECTED_FILE})")
    add("--update", **expected, help="rewrite that file")
    add("--report", type=Path, metavar="FILE", help="write a self-contained HTML timeline")
    add_broker_arguments(
        parser,
        site_help="a sound file's site (default: kiosk)",
        broker_help="publish the events on this broker, at real pace",
    )
    add(
        "--publish", action="store_true", help="the same, on the config's broker or the one that `run` embeds"
    )
    add("--speed", type=float, default=1.0, help="that pace, as a multiple of real time")


def run(args: argparse.Namespace) -> int:
    for option in ("check", "update"):  # in `replay --check SESSION`, the option has taken the session
        if args.session is None and isinstance(getattr(args, option), str):
            args.session = Path(getattr(args, option))
            setattr(args, option, True)
    if args.session is None:
        raise DastreamError("name a session: the folder that was given to `run --record`, or a sound file")
    if not 0.01 <= args.speed <= 1e6:
        raise DastreamError("--speed must be from 0.01 to 1000000")
    start_logging()
    config = config_from(args)
    runs = _runs(args, config)
    if args.report:
        _report(runs, args.report)
    if args.check or args.update:
        return _compare(runs, args)
    if args.broker or args.publish:
        asyncio.run(_publish(runs, config.mqtt, args))
    elif args.json or args.events or not args.report:
        display = Display(wall_clock=False)
        for events in _events(runs):
            _print(events, display, args)
    return 0


def _runs(args: argparse.Namespace, config: Config) -> list[tuple[Run, Model]]:
    if args.session.is_file():
        if not args.words:
            raise DastreamError(
                f"{args.session} is a file: name a session's folder, or give a sound's --words FILE"
            )
        run = run_from_files(args.session, args.words, config.site)
        header = msgspec.structs.replace(run.header, model=config.model, settings=config.engine)
        runs = [dataclasses.replace(run, header=header)]
    elif args.words and args.session.is_dir():
        raise DastreamError("--words goes with a sound file; a session has its own words")
    else:
        runs = read_session(args.session)
    load = functools.cache(Model.load)
    paired = []
    for run in runs:
        model = load(args.model or run.header.model)
        if not args.model and run.header.model_checksum not in (None, model.checksum):
            log.warning(
                "%s has changed since the recording, so acts may differ from the live ones", model.name
            )
        if args.profiles:
            from dastream.adaptation.folder import load_profiles

            run = dataclasses.replace(run, profiles=load_profiles(args.profiles, model))
        paired.append((run, model))
    return paired


def _events(runs: list[tuple[Run, Model]]) -> Iterator[list[Event]]:
    return (events for run, model in runs for _, _, events in replay(run, model) if events)


def _finals(events: list[Event]) -> list[Act]:
    return [event for event in events if isinstance(event, Act) and event.state == "final"]


def _print(events: list[Event], display: Display, args: argparse.Namespace) -> None:
    if args.json or args.events:
        sys.stdout.buffer.write(
            msgspec.json.Encoder().encode_lines(events if args.events else _finals(events))
        )
        sys.stdout.flush()
    else:
        display.show(events)


def _compare(runs: list[tuple[Run, Model]], args: argparse.Namespace) -> int:
    session = args.session
    path = session / EXPECTED_FILE if session.is_dir() else session.with_suffix(f".{EXPECTED_FILE}")
    path = next((Path(named) for named in (args.update, args.check) if isinstance(named, str)), path)
    if not args.update and not path.exists():
        raise DastreamError(f"there are no expected acts in {path}: write them with --update")
    if args.update and args.words and path.resolve() in (args.words.resolve(), session.resolve()):
        raise DastreamError(f"{path} is an input: name another file for --update")
    expected = [] if args.update else read_corpus(path, audio=False)
    found = as_lines(act for events in _events(runs) for act in _finals(events))
    if args.update:
        write_corpus(path, found)
        print(f"wrote {len(found)} acts to {path}")
        return 0
    lines = list(differences(expected, found))
    for line in lines:
        print(printable(line))
    print(
        f"the acts differ from {path}; --update accepts them"
        if lines
        else f"all {len(found)} acts match {path}"
    )
    return int(bool(lines))


def _report(runs: list[tuple[Run, Model]], path: Path) -> None:
    from dastream.console.report import write_report

    for number, (run, model) in enumerate(runs, 1):
        page = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        write_report(run, model, page)
        log.info("wrote %s", page)


async def _publish(runs: list[tuple[Run, Model]], mqtt: MqttConfig, args: argparse.Namespace) -> None:
    from dastream.runtime.link import Link

    link, display = Link(mqtt), Display(wall_clock=False)
    link.quiet = True

    def send(events: list[Event]) -> None:
        for event in events:
            link.publish(topic_of(event, mqtt.prefix), msgspec.json.encode(event), qos_of(event))
        _print(events, display, args)

    async with link:
        await link.tried.wait()
        if link.problem:
            raise DastreamError(link.problem)
        link.quiet = False
        for run, model in runs:
            await pace(as_if_live(run, model, args.speed), send, args.speed)
    if link.backlog or link.dropped:
        raise DastreamError(f"not every event reached the broker at {mqtt.address}")
