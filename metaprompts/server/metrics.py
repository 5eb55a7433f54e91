"""Prometheus metrics. Labels hold configured names and statuses only, never a client's text."""

import time
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

HUNG_UP = 499
_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "metaprompts", "registry": self.registry}
        self.requests = Counter("requests", "Chat requests, by how they ended.", ["model", "status"], **ours)
        self.in_flight = Gauge("requests_in_flight", "Chat requests under way.", **ours)
        self.seconds = Histogram("request_seconds", "Time to a reply's end.", ["model"], buckets=_SECONDS, **ours)
        self.first_chunk = Histogram(
            "first_chunk_seconds", "Time to a first chunk.", ["model"], buckets=_SECONDS, **ours
        )
        self.tokens = Counter("tokens", "Tokens of answers, as reported to clients.", ["model", "kind"], **ours)
        self.actions = Counter("measured_replies", "What measured mode did.", ["model", "action"], **ours)


class Observation:
    """One chat request, from its arrival to its last byte."""

    def __init__(self, metrics: Metrics) -> None:
        self.model = "unknown"
        self.status = HUNG_UP  # until something else is known
        self._metrics = metrics
        self._started = time.perf_counter()
        metrics.in_flight.inc()

    def first_chunk(self) -> None:
        self._metrics.first_chunk.labels(self.model).observe(time.perf_counter() - self._started)

    def sent(self, payload: dict[str, Any]) -> None:
        for kind in ("prompt", "completion"):
            if (tokens := (payload.get("usage") or {}).get(f"{kind}_tokens") or 0) > 0:
                self._metrics.tokens.labels(self.model, kind).inc(tokens)
        if action := (payload.get("metaprompts") or {}).get("action"):
            self._metrics.actions.labels(self.model, action).inc()

    def end(self) -> None:
        self._metrics.in_flight.dec()
        self._metrics.requests.labels(self.model, self.status).inc()
        self._metrics.seconds.labels(self.model).observe(time.perf_counter() - self._started)
