"""`dastream watch`: a running service's acts, live in the terminal."""

import argparse
import asyncio
import logging
from contextlib import suppress

import msgspec

from dastream.cli.options import add_broker_arguments, config_from, start_logging
from dastream.config import MqttConfig
from dastream.events import Event
from dastream.runtime.display import Display
from dastream.runtime.link import Link, Message
from dastream.runtime.status import SiteStatus, WorkerStatus, worker_topic

MAX_UNSHOWN = 1000

log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Event | SiteStatus | WorkerStatus).decode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_arguments(parser, site_help="show only this site (default: all)")
    parser.add_argument(
        "--json", action="store_true", help="print every act, turn and dialog event, one a line"
    )


def run(args: argparse.Namespace) -> None:
    mqtt = config_from(args).mqtt
    start_logging()
    asyncio.run(_watch(mqtt, args.site or "+", args.json))


async def _watch(mqtt: MqttConfig, site: str, as_json: bool) -> None:
    filters = [f"{mqtt.prefix}/{site}/{rest}" for rest in ("act/+", "turn/+", "dialog", "status")]
    unshown: asyncio.Queue[Message] = asyncio.Queue(MAX_UNSHOWN)
    display = Display()
    told: dict[str, list[str]] = {}

    def keep(message: Message) -> None:
        with suppress(asyncio.QueueFull):
            unshown.put_nowait(message)

    async with Link(mqtt, [*filters, worker_topic(mqtt.prefix, "+")], keep) as link:
        await link.connected.wait()
        log.info("watching %s on %s", filters[0], mqtt.address)
        while True:
            message = await unshown.get()
            with suppress(ValueError, OverflowError, RecursionError):  # anyone may publish on these topics
                event = _decode(message.payload)
                if isinstance(event, SiteStatus | WorkerStatus):
                    news = _news(event)
                    if not as_json and told.get(message.topic, []) != news:
                        name = event.site if isinstance(event, SiteStatus) else event.worker
                        display.note(f"{name}: {'; '.join(news) or 'working again'}")
                    told[message.topic] = news
                elif as_json:
                    print(msgspec.json.encode(event).decode(), flush=True)
                else:
                    display.show([event])


def _news(status: SiteStatus | WorkerStatus) -> list[str]:
    if isinstance(status, WorkerStatus):
        return [] if status.online else ["this worker is offline"]
    return status.problems
