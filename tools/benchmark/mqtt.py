"""The running service, through a broker."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from paho.mqtt.client import Client, MQTTMessage

from dastream.corpus.lines import bare
from dastream.corpus.reader import read_corpus
from tests.support.brokers import Mosquitto, Subscriber
from tests.support.microphone import VirtualMicrophone
from tests.support.processes import Process
from tests.support.service import DASTREAM, RunningService
from tools.benchmark.echo import client
from tools.benchmark.rows import Row, duration, timed, within

_ROUNDS = 1000
_SITES, _PARTIALS_A_SECOND, _LOAD_SECONDS = 300, 5, 20


def latency(data: Path) -> Iterator[Row]:
    """From a final transcript's publication to the arrival of its last act."""
    for name in ("mosquitto", "the embedded broker"):
        with _service(name == "mosquitto") as (service, stack):
            echo = [sys.executable, "-m", "tools.benchmark.echo", service.url]
            _started(stack, RunningService(echo, service.log_path.with_name("echo.log")))
            for size in (8, 24):
                ours, bare_echo = asyncio.run(_round_trips(service.url, _sentences(data, size)))
                work, target = f"Final of {size} words to act, {name}", size == 8 and name == "mosquitto"
                yield within(f"{work}: median", median(ours), median(bare_echo), "echo", "within 3×" * target)
                tail = float(np.percentile(ours, 99))
                yield Row(
                    "… 99th percentile",
                    duration(tail),
                    f"the slowest of {len(ours):,}: {duration(max(ours))}",
                    f"{tail / median(bare_echo):.1f}× the echo's median",
                    "under 10×" * target or "no 40 ms stall",
                )


def fleet(data: Path) -> Iterator[Row]:
    """Many sites that each send a growing hypothesis, and then its final."""
    sentences = [text.split() for text in _sentences(data, 8)]
    sent: dict[tuple[str, str], float] = {}
    delays: list[float] = []

    def receive(_: Client, __: object, message: MQTTMessage) -> None:
        act = json.loads(message.payload)
        if (start := sent.pop((act["site"], act.get("transcript")), None)) is not None:
            delays.append(time.perf_counter() - start)

    with _service(True) as (service, stack):
        cores, process = sorted(os.sched_getaffinity(0)), psutil.Process(service.process.pid)
        process.cpu_affinity(cores[:1])
        listener = Subscriber(service.url, "dastream/+/act/+")
        stack.callback(listener.close)
        listener.client.on_message = receive
        rate, start, used = _SITES * _PARTIALS_A_SECOND, time.perf_counter(), sum(process.cpu_times()[:2])
        for number in range(rate * _LOAD_SECONDS):
            time.sleep(max(start + number / rate - time.perf_counter(), 0))
            step, site = divmod(number, _SITES)
            turn, count = divmod(step + site, 9)  # the ninth message of a turn is its final
            text = " ".join(sentences[(turn * _SITES + site) % len(sentences)][: count + 1])
            sent[f"s{site}", str(number)] = time.perf_counter()
            body = {"text": text, "final": count == 8, "id": str(number)}
            listener.publish(f"dastream/s{site}/transcript/visitor", body, qos=int(count == 8))
        load = (sum(process.cpu_times()[:2]) - used) / (time.perf_counter() - start)
        time.sleep(1)
    yield Row(
        f"{_SITES} sites, five transcripts a second each: 99th percentile",
        duration(float(np.percentile(delays, 99))),
        f"{len(delays):,} of {rate * _LOAD_SECONDS:,} answered",
        f"{load:.0%} of one core",
        "under 50 ms",
    )


def start(data: Path) -> Iterator[Row]:
    """`run` with its defaults and a virtual microphone, and `--help`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        microphone = VirtualMicrophone(shutil.which, folder)
        _started(stack, microphone)
        times = []
        for _ in range(5):
            service = RunningService([*DASTREAM, "run", "--port", 0], folder / "run.log", microphone.env)
            stack.callback(service.kill)
            times.append(timed(service.start))
            if len(times) < 5:
                service.stop()
        microphone.play(data / "bank-call/call.flac")
        main = psutil.Process(service.process.pid)
        family = [main, *main.children(recursive=True)]
        before = [sum(process.cpu_times()[:2]) for process in family]
        time.sleep(40)
        used = [(sum(each.cpu_times()[:2]) - was) / 40 for each, was in zip(family, before, strict=True)]
        memory = sum(process.memory_info().rss for process in family)
    yield Row("`run` with a microphone: ready", duration(median(times)), target="1.5 s")
    yield Row("… resident, with its capture process", f"{memory / 1e6:.0f} MB", target="under 150 MB")
    parts = f"service {used[0]:.2%}, capture through PulseAudio {sum(used[1:]):.2%}"
    yield Row("… CPU while a call plays", f"{sum(used):.2%} of a core", parts, target="under 2%")
    helps = [timed(lambda: subprocess.run([*DASTREAM, "--help"], capture_output=True)) for _ in range(9)]
    yield Row("`--help`", duration(median(helps)), target="0.2 s")


def _sentences(data: Path, size: int) -> list[str]:
    texts = [bare(line).text for line in read_corpus(data / "sgd/test.jsonl.gz")]
    if size <= 8:
        return [text for text in texts if len(text.split()) == size]
    words = " ".join(texts).split()
    return [" ".join(words[start : start + size]) for start in range(0, size * _ROUNDS, size)]


def _started(stack: ExitStack, process: Process) -> None:
    stack.callback(process.kill)
    process.start()


@contextmanager
def _service(with_mosquitto: bool) -> Iterator[tuple[RunningService, ExitStack]]:
    with ExitStack() as stack:
        folder, options = Path(stack.enter_context(tempfile.TemporaryDirectory())), ["--port", "0"]
        if with_mosquitto:
            broker = Mosquitto(shutil.which("mosquitto") or "/usr/sbin/mosquitto", folder)
            _started(stack, broker)
            options = ["--broker", broker.url]
        service = RunningService([*DASTREAM, "run", "--no-audio", *options], folder / "run.log")
        _started(stack, service)
        yield service, stack


async def _round_trips(url: str, sentences: list[str]) -> tuple[list[float], list[float]]:
    """Seconds for the service and for the echo, by turns, each after a pause in which both fall idle."""
    ours, echoes = [], []
    async with client(url) as connection:
        await connection.subscribe([("dastream/+/act/+", 1), ("echo/out", 1)])

        async def trip(topic: str, text: str) -> float:
            await asyncio.sleep(0.002)
            payload, missing, start = (
                json.dumps({"text": text, "final": True}),
                len(text.split()),
                time.perf_counter(),
            )
            await connection.publish(topic, payload, 1)
            while missing > 0:
                missing -= len(json.loads((await anext(connection.messages)).payload)["text"].split())
            return time.perf_counter() - start

        for number in range(_ROUNDS + 50):
            text = sentences[number % len(sentences)]
            ours.append(await trip(f"dastream/s{number % 10}/transcript/visitor", text))
            echoes.append(await trip("echo/in", text))
    return ours[50:], echoes[50:]
