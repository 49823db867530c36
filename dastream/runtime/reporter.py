"""Keeps the retained statuses, and Home Assistant's entities, up to date."""

import math
from collections import deque

import msgspec

from dastream import __version__
from dastream.config import Config
from dastream.health import Health
from dastream.runtime.link import Link
from dastream.runtime.microphone import Microphone
from dastream.runtime.pipeline import Pipeline
from dastream.runtime.status import Device, SiteStatus, WorkerStatus, worker_topic

REFRESH_SECONDS = 5.0
"""A status is published when something is newly wrong or right, and otherwise this often."""
SITES_A_ROUND = 40
"""So that a fleet's statuses never hold up its acts."""

_AUDIO_PROBLEMS = {
    "zeros": "is only zeros",
    "stalled": "has stopped",
    "deaf": "lacks what the recogniser hears",
}
_encode = msgspec.json.Encoder().encode


def last_will(config: Config) -> tuple[str, bytes]:
    """What the broker publishes for a worker that has gone without a word."""
    return worker_topic(config.mqtt.prefix, config.worker), _encode(
        WorkerStatus(worker=config.worker, online=False)
    )


class Reporter:
    """Call `report` a few times a second."""

    def __init__(self, config: Config, pipeline: Pipeline, link: Link, microphones: list[Microphone]) -> None:
        self.latest: dict[str, SiteStatus] = {}
        """Each site's status when it was last looked at."""
        self._config, self._pipeline, self._link, self._microphones = config, pipeline, link, microphones
        self._worker, self._worker_topic = config.worker, last_will(config)[0]
        self._own_sites = dict.fromkeys(filter(pipeline.share.serves, config.named_sites))
        self._round: deque[str] = deque()
        self._sent: dict[str, tuple[object, float]] = {}  # by topic: what mattered, and when

    @property
    def first_problem(self) -> str | None:
        """Something that is wrong at a site which the config names."""
        statuses = (self.latest[site] for site in self._own_sites if site in self.latest)
        return next((status.problems[0] for status in statuses if status.problems), None)

    def start_afresh(self) -> None:
        """Publish everything again, as a restarted broker may have forgotten it."""
        self._sent.clear()
        self._round.clear()
        self.report()

    def report(self) -> None:
        """Look at the next few sites, and at the worker."""
        if not self._round:
            self._round.extend(self._own_sites | dict.fromkeys(self._pipeline.engine.sites) | self.latest)
        for _ in range(min(SITES_A_ROUND, len(self._round))):
            site = self._round.popleft()
            if site in self._own_sites or site in self._pipeline.engine.sites:
                self._report_site(site)
            elif site in self.latest and self._link.connected.is_set():
                del self.latest[site]
                self._sent.pop(self._topic(site), None)
                for topic in (self._topic(site), *self._discovery(site)):
                    self._link.publish(topic, b"", retain=True)
        status = self._worker_status(online=True)
        self._offer(
            self._worker_topic, status, (status.sites, status.rejected, status.dropped, status.errors)
        )

    def sign_off(self) -> None:
        """Say that the service has stopped on purpose."""
        if self._link.connected.is_set():
            for site in self.latest:
                stopped = msgspec.structs.replace(self._site_status(site), state="stopped")
                self._link.publish(self._topic(site), _encode(stopped), retain=True)
            self._link.publish(self._worker_topic, _encode(self._worker_status(online=False)), retain=True)

    def _topic(self, site: str) -> str:
        return f"{self._config.mqtt.prefix}/{site}/status"

    def _report_site(self, site: str) -> None:
        status = self.latest[site] = self._site_status(site)
        if self._topic(site) not in self._sent and self._link.connected.is_set():
            for topic, payload in self._discovery(site).items():
                self._link.publish(topic, payload, retain=True)
        self._offer(self._topic(site), status, (status.problems, status.devices, status.rejected))

    def _offer(self, topic: str, status: msgspec.Struct, gist: object) -> None:
        """Old news must not push acts out of the outbox, so nothing is published while offline."""
        now = self._pipeline.now
        last_gist, last_time = self._sent.get(topic, (None, -math.inf))
        if self._link.connected.is_set() and (gist != last_gist or now - last_time >= REFRESH_SECONDS):
            self._sent[topic] = gist, now
            self._link.publish(topic, _encode(status), retain=True)

    def _site_status(self, site: str) -> SiteStatus:
        engine, recorder, now = self._pipeline.engine, self._pipeline.recorder, self._pipeline.now
        health = engine.health(site, now)
        microphones = [microphone for microphone in self._microphones if microphone.site == site]
        problems = _hearing_problems(health, microphones)
        problems += [recorder.problem] if recorder and recorder.problem else []
        problems += [f"the broker refuses a subscription to {name}" for name in self._link.refused]
        return SiteStatus(
            site=site,
            time=engine.stamp(now),
            state="degraded" if problems else "ok",
            problems=problems,
            worker=self._worker,
            worker_topic=self._worker_topic,
            model=engine.model.name,
            labels=list(engine.model.labels),
            health=health,
            devices=[Device(each.device, each.speakers, each.state) for each in microphones],
            rejected=self._pipeline.rejected_at[site],
            recording="off" if not recorder else "failed" if recorder.problem else "on",
        )

    def _worker_status(self, online: bool) -> WorkerStatus:
        pipeline = self._pipeline
        return WorkerStatus(
            worker=self._worker,
            online=online,
            time=pipeline.engine.stamp(pipeline.now),
            version=__version__,
            sites=len(pipeline.engine.sites),
            messages=pipeline.messages,
            rejected=pipeline.rejected,
            dropped=self._link.dropped,
            errors=pipeline.errors,
            connections=self._link.connections,
        )

    def _discovery(self, site: str) -> dict[str, bytes]:
        if not self._config.home_assistant.discovery:
            return {}
        from dastream.homeassistant import discovery

        return discovery(
            site,
            self._pipeline.engine.model.labels,
            self._config.mqtt.prefix,
            status_topic=self._worker_topic,
            discovery_prefix=self._config.home_assistant.prefix,
        )


def _hearing_problems(health: Health, microphones: list[Microphone]) -> list[str]:
    problems = [microphone.problem for microphone in microphones if microphone.problem]
    local = {speaker for microphone in microphones for speaker in microphone.speakers}
    for speaker, channel in health.microphones.items():
        if channel.state == "deaf" or (channel.state != "ok" and speaker not in local):
            problems.append(
                f"the audio of {speaker} {_AUDIO_PROBLEMS[channel.state]}: tagging on words alone"
            )
    if health.recognizer_silent:
        problems.append("people speak but no transcripts come: check the recogniser and its topic")
    return problems
