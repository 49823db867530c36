"""Gives a recorded run to an engine again, at once or at its own pace."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec

from dastream.engine import Engine
from dastream.errors import BadMessage
from dastream.events import Event
from dastream.inputs import Input, SetClock
from dastream.sessions.reader import ProfileChange, Run, Step
from dastream.settings import Settings
from dastream.tagging.model import Model

T = TypeVar("T")
log = logging.getLogger(__name__)


def engine_for(run: Run, model: Model, settings: Settings | None = None) -> Engine:
    """An engine as the run's was at its start. Recorded profiles apply only to their own model."""
    profiles = {name: profile for name, profile in run.profiles.items() if profile.model == model.checksum}
    if len(profiles) < len(run.profiles):
        log.warning("the recorded profiles belong to another model, and are left out: give --profiles")
    header = run.header
    return Engine(model, settings or header.settings, seed=header.seed, epoch=header.epoch, profiles=profiles)


def replay(
    run: Run, model: Model, settings: Settings | None = None, engine: Engine | None = None
) -> Iterator[tuple[float, Input | None, list[Event]]]:
    """Each input with its time and its events. The last has no input: it is the closing."""
    engine = engine or engine_for(run, model, settings)
    for now, step in run.steps():
        if step is None:
            yield now, None, engine.close(now)
        elif isinstance(step, ProfileChange):
            if step.profile is None or step.profile.model == model.checksum:
                engine.set_profile(*step)
        else:
            try:
                events = engine.feed(step, now)
            except BadMessage as error:  # such as a correction of an act that this model did not find
                log.warning("skipping the input at %.2f s: %s", now, error)
            else:
                engine.corrections.clear()  # their results are in the session already
                yield now, step, events


def as_if_live(run: Run, model: Model, speed: float = 1.0) -> Iterator[tuple[float, list[Event]]]:
    """Events for `pace`, with new ids and today's times: front ends ignore acts that are stale or known."""

    def steps() -> Iterator[Step]:
        start = None
        for now, step in run.steps():
            start = start or time.time() - now / speed
            engine.epoch = start + now / speed - now
            if not isinstance(step, SetClock):
                yield now, step

    fresh = Run(msgspec.structs.replace(run.header, seed=secrets.randbits(52)), steps, run.profiles)
    engine = engine_for(fresh, model)
    return ((now, events) for now, _, events in replay(fresh, model, engine=engine))


async def pace(timed: Iterable[tuple[float, T]], deliver: Callable[[T], object], speed: float = 1.0) -> None:
    """Deliver the first item now and each other at its time, leaving out settings of the recorded clock."""
    loop = asyncio.get_running_loop()
    origin = None
    for at, item in timed:
        origin = loop.time() - at / speed if origin is None else origin
        await asyncio.sleep(origin + at / speed - loop.time())
        if not isinstance(item, SetClock):
            deliver(item)
