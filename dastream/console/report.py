"""A session as one HTML file that needs nothing else: its sound, contours, acts and their reasons."""

import base64
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import Template

import msgspec

from dastream.console import PAGES
from dastream.console.soundtrack import soundtrack
from dastream.engine import Engine
from dastream.errors import BadMessage, DastreamError
from dastream.events import Act, Event, TurnEnded
from dastream.inputs import SAMPLE_RATE, Audio, PromptStarted
from dastream.sessions.player import engine_for, replay
from dastream.sessions.reader import Run
from dastream.storage import replacing
from dastream.tagging.model import Model

MAX_SOUND_HOURS = 2
"""Over all sites."""
FEATURES = 8

_IMPORT = re.compile(r'from "\./([\w.]+)"')


class _Site(msgspec.Struct):
    """What the page shows of one site. Times are Unix times."""

    name: str
    start: float
    messages: list[tuple[float, Event | PromptStarted]] = []
    features: dict[str, list[tuple[str, float]]] = {}
    sound: bytes | None = None


def write_report(run: Run, model: Model, path: Path) -> None:
    """Replay a run under a model, and write what happened."""
    sites = _replayed(run, model)
    acts = sum(len(site.features) for site in sites)
    when = time.strftime("%Y-%m-%d %H:%M UTC · ", time.gmtime(run.header.epoch)) if run.header.epoch else ""
    summary = f"{when}{acts} act{'s' * (acts != 1)} · {model.name}"
    page = Template(_text("report.html")).substitute(
        icon=_data_url("image/svg+xml", _text("icon.svg")),
        style=_text("base.css") + _text("console.css"),
        modules=_inert_json({"imports": _modules("report.js", {})}),
        session=_inert_json({"summary": summary, "sites": sites or [_Site("none", 0.0)]}),
    )
    with replacing(path) as file:
        file.write(page.encode())


def _replayed(run: Run, model: Model) -> list[_Site]:
    sites = {site.name: site for site in _sites_with_sound(run)}
    engine = engine_for(run, model, msgspec.structs.replace(run.header.settings, contours=True))
    for now, item, events in replay(run, model, engine=engine):
        engine.epoch = run.header.epoch  # the acts stay with the sound, whatever the wall clock did
        at = engine.epoch + now
        for message in (*events, item) if isinstance(item, PromptStarted) else events:
            site = sites.get(message.site) or sites.setdefault(message.site, _Site(message.site, at))
            if isinstance(message, Act) and message.state == "final":
                site.features[message.id] = _features(engine, message)
            elif isinstance(message, Act | TurnEnded):
                continue
            site.messages.append((at, message))
    return list(sites.values())


def _sites_with_sound(run: Run) -> Iterator[_Site]:
    blocks: defaultdict[str, list[tuple[float, Audio]]] = defaultdict(list)
    seconds = 0.0
    for now, item in run.inputs():
        if isinstance(item, Audio):
            heard = blocks[item.site]
            seconds += now - heard[-1][0] if heard else 0
            heard.append((now, item))
            if seconds > 3600 * MAX_SOUND_HOURS:
                raise DastreamError(
                    f"a report holds at most {MAX_SOUND_HOURS} hours of sound: name one part of the session"
                )
    for name, heard in blocks.items():
        start = heard[0][0] - len(heard[0][1].samples) / 2 / SAMPLE_RATE
        yield _Site(name, run.header.epoch + start, sound=soundtrack(heard, start))


def _features(engine: Engine, act: Act) -> list[tuple[str, float]]:
    """The strongest reasons for an act's label, in log odds. The voice's is what fusion added."""
    try:
        features = engine.explain(act.site, act.id)
    except BadMessage:  # one transcript held more acts than the engine remembers
        features = []
    if act.word_scores:
        features.append(
            ("the voice", _log_odds(act.confidence) - _log_odds(act.word_scores.get(act.label, 0)))
        )
    return sorted(features, key=lambda feature: -abs(feature[1]))[:FEATURES]


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-3), 1 - 1e-3)  # as exact as the event's scores are
    return math.log(bounded / (1 - bounded))


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A script and all that it imports, as an import map: a data URL has no folder to import from."""
    if name not in found:
        source = _text(name)
        found[name] = _data_url("text/javascript", _IMPORT.sub(r'from "\1"', source))
        for imported in _IMPORT.findall(source):
            _modules(imported, found)
    return found


def _text(name: str) -> str:
    return (PAGES / name).read_text("utf-8")


def _data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(text.encode()).decode()}"


def _inert_json(value: object) -> str:
    """JSON in which no transcript can close the script element around it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")
