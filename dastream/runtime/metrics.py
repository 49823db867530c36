"""Prometheus metrics: the published statuses as numbers, and the time that messages take."""

from collections.abc import Iterator
from contextlib import contextmanager

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from dastream.config import host_and_port
from dastream.errors import DastreamError
from dastream.runtime.link import Link
from dastream.runtime.pipeline import Pipeline
from dastream.runtime.reporter import Reporter

_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 1.0)


class _Figures(Collector):
    """Runs in the web server's thread, so it reads only counters and finished statuses."""

    def __init__(self, pipeline: Pipeline, reporter: Reporter, link: Link) -> None:
        self._pipeline, self._reporter, self._link = pipeline, reporter, link

    def collect(self) -> Iterator[Metric]:
        pipeline, link = self._pipeline, self._link
        for name, meaning, count in (
            ("messages", "Messages received for this worker's sites", pipeline.messages),
            ("rejected", "Messages that were malformed or past a limit", pipeline.rejected),
            ("errors", "Inputs lost to an internal error", pipeline.errors),
            ("dropped", "Events given up before the broker took them", link.dropped),
            ("connections", "Connections made to the broker", link.connections),
        ):
            yield CounterMetricFamily(f"dastream_{name}", meaning, count)
        yield GaugeMetricFamily(
            "dastream_connected", "1 while the broker is reachable", link.connected.is_set()
        )
        yield GaugeMetricFamily("dastream_outbox", "Events that the broker has yet to take", link.backlog)
        problems = GaugeMetricFamily(
            "dastream_site_problems", "Problems in the site's status", labels=["site"]
        )
        acts = CounterMetricFamily("dastream_site_acts", "Final acts", labels=["site"])
        for site, status in self._reporter.latest.copy().items():
            problems.add_metric([site], len(status.problems))
            acts.add_metric([site], status.health.counts.acts)
        yield from (problems, acts)


@contextmanager
def serve_metrics(listen: str, pipeline: Pipeline, reporter: Reporter, link: Link) -> Iterator[None]:
    """Answer scrapes at `HOST:PORT`, from a thread."""
    registry = prometheus_client.CollectorRegistry()
    registry.register(_Figures(pipeline, reporter, link))
    prometheus_client.ProcessCollector(registry=registry)
    pipeline.on_served = prometheus_client.Histogram(
        "dastream_message_seconds",
        "Reading, tagging and answering one message",
        buckets=_BUCKETS,
        registry=registry,
    ).observe
    host, port = host_and_port(listen)
    try:
        server, _ = prometheus_client.start_http_server(port, host, registry)
    except OSError as error:
        raise DastreamError(
            f"metrics cannot listen on {listen} ({error.strerror}): choose another address"
        ) from error
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
