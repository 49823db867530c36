"""The live service: it starts the parts around the engine, watches them, and stops them in order."""

import asyncio
import gc
import signal
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from dastream.adaptation.corrections import Corrections
from dastream.config import Config
from dastream.engine import Engine
from dastream.errors import DastreamError
from dastream.inputs import Input
from dastream.runtime.learner import Learner
from dastream.runtime.link import Link
from dastream.runtime.microphone import Microphone
from dastream.runtime.notify import Notifier
from dastream.runtime.pipeline import Pipeline
from dastream.runtime.reporter import Reporter, last_will
from dastream.sessions.layout import Header
from dastream.sessions.recorder import Recorder
from dastream.tagging.model import Model

HEARTBEAT_SECONDS = 0.25
START_SECONDS = 5.0
"""The longest that the start waits for the broker and the microphones. Both are retried after it."""
LEARN_SECONDS = 5.0
"""The longest that a stop waits for corrections."""


class Service:
    """An async context manager. Once entered it is subscribed, unless the broker is down."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.model = Model.load(config.model)
        self.mqtt = config.mqtt
        """Once entered, it names the embedded broker too."""
        self.console_url: str | None = None
        self._store = Corrections(self.model, config.profiles)
        self._notifier = Notifier()
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as self._parts:
            await self._start()
            self._parts = self._parts.pop_all()
        gc.freeze()  # or each full collection would walk the model and every module, holding up an act
        self._notifier.ready()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._notifier.stopping()
        await self._parts.aclose()
        gc.unfreeze()

    def feed(self, item: Input) -> None:
        """Give the engine an input, as if it had just arrived."""
        self.pipeline.feed(item)

    def supervise(self, work: Coroutine[Any, Any, None]) -> None:
        """Run it until the service stops. If it fails, so does the service."""
        task = asyncio.create_task(work)
        task.add_done_callback(self._notice)
        self._parts.push_async_callback(_cancel, task)

    def stop(self) -> None:
        """Make `wait` return."""
        self._stopping.set()

    def stop_on_signals(self) -> None:
        """From now on, SIGTERM and Ctrl-C call `stop`."""
        for number in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(number, self.stop)

    async def wait(self) -> None:
        """Wait for `stop` or a signal, or raise what a part has failed with."""
        self.stop_on_signals()
        await self._stopping.wait()
        if self._failure:
            raise self._failure

    async def _start(self) -> None:
        """Parts stop in the reverse of this order."""
        config, parts = self.config, self._parts
        settings = msgspec.structs.replace(
            config.engine,
            contours=config.engine.contours or bool(config.console.listen),
            reserved_sites=(*config.engine.reserved_sites, *config.named_sites),
        )
        engine = Engine(self.model, settings, profiles=self._store.profiles)
        pipeline = self.pipeline = Pipeline(
            config, engine, lambda topic, body, qos: link.publish(topic, body, qos)
        )
        for site, _ in config.channels:
            if not pipeline.share.serves(site):
                raise DastreamError(
                    f"[fleet] leaves out {site}, the site of a microphone: add it, or use --no-audio"
                )
        if config.mqtt.broker is None:
            from dastream.runtime.broker import embedded_broker

            url = await parts.enter_async_context(embedded_broker(config.mqtt.embedded_port))
            self.mqtt = msgspec.structs.replace(config.mqtt, broker=url, persistent=False)
        if config.console.listen:
            from dastream.console.server import serve

            self.console_url = await parts.enter_async_context(serve(config.console, self.mqtt))
        link = self.link = Link(
            self.mqtt,
            pipeline.router.filters,
            pipeline.receive,
            worker=config.worker,
            will=last_will(config),
            on_connect=lambda: reporter.start_afresh(),
        )
        microphones = [Microphone(each, config.site, pipeline.feed) for each in config.microphones]
        reporter = Reporter(config, pipeline, link, microphones)
        if config.metrics.listen:
            from dastream.runtime.metrics import serve_metrics

            parts.enter_context(serve_metrics(config.metrics.listen, pipeline, reporter, link))
        if config.record.folder:
            pipeline.recorder = Recorder(config.record, self._header(engine), self._store.profiles)
        await parts.enter_async_context(link)
        parts.callback(reporter.sign_off)
        parts.callback(pipeline.close)
        learner = Learner(self._store, pipeline)
        self.supervise(learner.run())
        parts.push_async_callback(self._stop_receiving, learner)
        for microphone in microphones:
            self.supervise(microphone.run())
        self.supervise(self._beat(reporter))
        with suppress(TimeoutError):
            async with asyncio.timeout(START_SECONDS):
                for tried in (link.tried, *(microphone.tried for microphone in microphones)):
                    await tried.wait()

    def _header(self, engine: Engine) -> Header:
        path = Path(self.config.model)
        return Header(
            model=str(path.absolute()) if path.is_file() else self.config.model,
            model_checksum=self.model.checksum,
            settings=engine.settings,
            seed=engine.seed,
            epoch=engine.epoch,
        )

    async def _stop_receiving(self, learner: Learner) -> None:
        self.link.receiving = False
        with suppress(TimeoutError):
            await asyncio.wait_for(learner.finish(), LEARN_SECONDS)

    async def _beat(self, reporter: Reporter) -> None:
        """Feeds the watchdog without a broker or a microphone too: a restart would bring back neither."""
        shown = ""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            self.pipeline.follow_wall_clock()
            reporter.report()
            if self.pipeline.moving:
                self._notifier.alive()
            line = self.link.problem or reporter.first_problem or "tagging"
            if line != shown:
                self._notifier.status(shown := line)

    def _notice(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            self._failure = self._failure or task.exception()
            self.stop()


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
