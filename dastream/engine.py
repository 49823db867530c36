"""The whole tagger as one synchronous object: inputs and their times go in, events come out."""

import base64
import heapq
import itertools
import math
import random
import secrets
import time
from collections import OrderedDict, deque
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dastream.errors import BadMessage, DastreamError
from dastream.events import Event
from dastream.health import Health
from dastream.inputs import (
    Audio,
    ChooseProfile,
    Control,
    Correct,
    EndDialog,
    Input,
    PromptEnded,
    PromptStarted,
    SetClock,
    StartDialog,
    Tick,
    Transcript,
)
from dastream.limits import check
from dastream.settings import Settings
from dastream.site import KEPT_ACTS, Recent, Shared, Site
from dastream.tagging import explanation
from dastream.tagging.model import DEFAULT_MODEL, Model
from dastream.tagging.profile import Example, Profile
from dastream.transcripts.wording import words_of

_KEPT_CORRECTIONS = 1000


class Correction(NamedTuple):
    """What a profile should learn."""

    profile: str
    site: str
    act: str
    label: str | None
    """None takes the act's correction back."""
    example: Example


class Engine:
    """Tags any number of sites. It has no socket or timer, and is for one thread at a time.

    `now` is seconds on any clock that does not go back. The same `seed`, `epoch` and inputs give the same
    events, whenever the ticks come: a late tick changes only their `time`.
    """

    def __init__(
        self,
        model: Model | str | Path = DEFAULT_MODEL,
        settings: Settings | None = None,
        *,
        seed: int | None = None,
        epoch: float | None = None,
        profiles: Mapping[str, Profile] | None = None,
    ) -> None:
        """`seed` makes the ids, and is random by default. `epoch` is the Unix time at which `now` is 0."""
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.settings = settings or Settings()
        self.seed = secrets.randbits(52) if seed is None else seed
        self.epoch = time.time() if epoch is None else epoch
        self.corrections: deque[Correction] = deque(maxlen=_KEPT_CORRECTIONS)
        """Accepted corrections, for the caller to take, fit and hand back through `set_profile`."""
        run = base64.b32encode(random.Random(self.seed).randbytes(5)).decode().lower()
        ids = (f"{run}{number}" for number in itertools.count(1))
        self._shared = Shared(
            self.model, self.settings, self.settings.wait or self.model.wait, {}, ids, self.stamp
        )
        self._now = -math.inf
        self._sites: OrderedDict[str, Site] = OrderedDict()  # the longest quiet comes first
        self._last_input: dict[str, float] = {}
        self._timers: list[tuple[float, str]] = []
        self._due: dict[str, float] = {}  # each site's one timer that counts
        for name, profile in (profiles or {}).items():
            self.set_profile(name, profile)

    @property
    def deadline(self) -> float | None:
        """When to feed a `Tick` if nothing else comes first."""
        return self._timers[0][0] if self._timers else None

    @property
    def sites(self) -> Collection[str]:
        """The sites that have sent something."""
        return self._sites.keys()

    def feed(self, item: Input, now: float) -> list[Event]:
        """What has happened up to `now`, and then because of `item`.

        An item that is refused raises `BadMessage`, and changes nothing.
        """
        if not math.isfinite(now):
            raise ValueError(f"now must be a number of seconds, not {now}")
        now = max(now, self._now)
        if isinstance(item, Tick | SetClock):
            if isinstance(item, SetClock):
                self.epoch = item.epoch
            return self._advance(now)
        self._admit(item, now)
        events = self._advance(now)
        site = self._site(item.site, now, events)
        match item:
            case Audio():
                site.listen(item, now)
            case Transcript():
                site.hear(item, words_of(item), now)
            case StartDialog():
                site.start_dialog(item.dialog, "control", now)
            case EndDialog():
                site.end_dialog("control")
            case PromptStarted():
                site.start_prompt(item, now)
            case PromptEnded():
                site.prompts.end(item.id, now)
            case ChooseProfile():
                site.choose(item.speaker, item.profile, now)
        self._settle(site, now, events)
        return events

    def close(self, now: float) -> list[Event]:
        """End every dialog, and with it every open act."""
        events = self._advance(max(now, self._now))
        for site in self._sites.values():
            site.end_dialog("shutdown")
            self._collect(site, events)
        self._timers, self._due = [], {}
        return events

    def set_profile(self, name: str, profile: Profile | None) -> None:
        """Add, replace or remove the profile of a speaker, or of `site:NAME`, from the next turn on."""
        if profile is None:
            self._shared.profiles.pop(name, None)
        elif profile.model != self.model.checksum:
            raise DastreamError(
                f"the profile {name!r} was fitted to another model than {self.model.name}: refit it"
            )
        else:
            self._shared.profiles[name] = profile

    def health(self, site: str, now: float) -> Health:
        """The state of a site's microphones and recogniser."""
        return self._sites[site].health(now) if site in self._sites else Health()

    def example(self, site: str, act: str) -> Example:
        """A recent final act with its word times and context."""
        return self._recent(site, act).example

    def explain(self, site: str, act: str) -> list[tuple[str, float]]:
        """The features that decided a recent final act, with their log odds, strongest first."""
        example, profile = self._recent(site, act)
        return explanation.explain(self.model, example, self._sites[site].profile(profile))

    def stamp(self, now: float | None = None) -> str:
        """A time on the engine's clock, by default that of the last input, as UTC in RFC 3339."""
        seconds, milliseconds = divmod(round(1000 * (self.epoch + (self._now if now is None else now))), 1000)
        return f"{_date_and_time(seconds)}.{milliseconds:03d}Z"

    def _admit(self, item: Transcript | Audio | Control, now: float) -> None:
        settings = self.settings
        check(item, settings)
        site = self._sites.get(item.site)
        if isinstance(item, Correct):
            example, profile = self._recent(item.site, item.act)
            if item.label is not None and item.label not in self.model.labels:
                labels = ", ".join(self.model.labels)
                raise BadMessage(
                    f"{item.label!r} is not a label of {self.model.name}: use {labels}", item.site
                )
            self.corrections.append(Correction(profile, item.site, item.act, item.label, example))
        elif site is not None:
            site.check_room(item)
        elif self._full() and not self._has_quiet_site(now) and item.site not in settings.reserved_sites:
            raise BadMessage(
                f"no room for the site {item.site!r}: {settings.max_sites} are active (max_sites)"
            )

    def _full(self) -> bool:
        return len(self._sites) >= self.settings.max_sites

    def _has_quiet_site(self, now: float) -> bool:
        return now - self._last_input[next(iter(self._sites))] >= self.settings.dialog_idle

    def _recent(self, site: str, act: str) -> Recent:
        if site in self._sites and (recent := self._sites[site].recent.get(act)):
            return recent
        raise BadMessage(f"{act!r} is not among the last {KEPT_ACTS} final acts of {site}", site)

    def _site(self, name: str, now: float, events: list[Event]) -> Site:
        if name not in self._sites:
            if self._full() and self._has_quiet_site(now):
                _, quiet = self._sites.popitem(last=False)
                quiet.end_dialog("idle")
                self._collect(quiet, events)
                del self._last_input[quiet.name]
                self._due.pop(quiet.name, None)
            self._sites[name] = Site(name, self._shared)
        self._sites.move_to_end(name)
        self._last_input[name] = now
        return self._sites[name]

    def _advance(self, now: float) -> list[Event]:
        """Run the timers that are due, each as of its own time."""
        self._now = now
        events: list[Event] = []
        while self._timers and self._timers[0][0] <= now:
            due, name = heapq.heappop(self._timers)
            if self._due.get(name) == due:
                del self._due[name]
                self._settle(self._sites[name], due, events)
        return events

    def _settle(self, site: Site, now: float, events: list[Event]) -> None:
        """Gather the site's events and set its timer. One that is now too early is left to find that out."""
        while (due := site.deadline(now)) <= now:
            site.expire(now)
        self._collect(site, events)
        if due < self._due.get(site.name, math.inf):
            self._due[site.name] = due
            heapq.heappush(self._timers, (due, site.name))

    @staticmethod
    def _collect(site: Site, events: list[Event]) -> None:
        events += site.events
        site.events.clear()


@lru_cache(maxsize=4)
def _date_and_time(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
