"""The demo: the service, its pages, the reservation dialog and the recordings, in one process."""

import asyncio
import threading
import webbrowser
from contextlib import AsyncExitStack, suppress

from dastream.config import Config, ConsoleConfig, MqttConfig
from dastream.demo.player import RECORDINGS, Player, sounds
from dastream.events import DialogEnded, Event
from dastream.runtime.display import Display
from dastream.runtime.service import Service
from dastream.settings import Settings

BROWSER_SECONDS = 15.0
"""How long the recording waits for a browser that is starting."""


async def show(model: str, *, headless: bool, browser: bool, port: int) -> None:
    """Print the acts. Headless, stop after the booking; otherwise serve the pages until a signal."""
    mqtt = MqttConfig(embedded_port=0)  # a free port, so that it runs beside a real service
    settings = Settings(contours=not headless, dialog_idle=600)  # people who type and read are slow visitors
    service = Service(Config(model=model, microphones=[], mqtt=mqtt, engine=settings))
    service.stop_on_signals()
    display = Display(wall_clock=False)

    def follow(_: object, events: list[Event]) -> None:
        display.show(events)
        if headless and any(isinstance(event, DialogEnded) for event in events):
            service.stop()

    async with service, AsyncExitStack() as parts:
        player = Player(service)
        await parts.enter_async_context(player.link)
        parts.callback(player.stop)
        await player.link.connected.wait()
        url = None if headless else await _open_pages(parts, service, port)
        display.note("A ticket counter, in synthetic speech, as pocketsphinx heard it.")
        if url:
            display.note(
                f"The console is at {url} and the broker at {service.mqtt.broker}. Ctrl-C stops them."
            )
        service.pipeline.listeners.append(follow)
        service.supervise(_begin(player, url if browser else None))
        await service.wait()


async def _open_pages(parts: AsyncExitStack, service: Service, port: int) -> str:
    from dastream.console.server import serve
    from dastream.reservation.program import Reservation

    await parts.enter_async_context(Reservation(service.mqtt, RECORDINGS["rising"].site))
    return await parts.enter_async_context(serve(ConsoleConfig(f"127.0.0.1:{port}"), service.mqtt, sounds()))


async def _begin(player: Player, url: str | None) -> None:
    """The page starts the booking when it has loaded, so that nobody misses the beginning."""
    if url and _has_browser():
        # Some browsers' commands return only when their window closes.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        with suppress(TimeoutError):
            await asyncio.wait_for(player.asked.wait(), BROWSER_SECONDS)
    await player.play("booking")


def _has_browser() -> bool:
    """A terminal browser such as lynx would take over the screen, and cannot show the pages."""
    try:
        return webbrowser.get().name not in ("www-browser", "links", "elinks", "lynx", "w3m")
    except webbrowser.Error:
        return False
