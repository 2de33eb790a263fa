"""Metrics, traces and the structured log. None of them is given a question, a prompt or a source's text."""

import hashlib
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from nightdesk.trail import Call

log = logging.getLogger(__name__)
SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


class Monitor:
    def __init__(self, otlp_url: str | None) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        own: dict[str, Any] = {"namespace": "nightdesk", "registry": self.registry}
        self._requests = Histogram(
            "request_seconds", "Time to a reply's start.", ["route", "status"], buckets=SECONDS, **own
        )
        self._runs = Counter("runs", "Runs that this process has ended.", ["kind", "outcome"], **own)
        self._run_seconds = Histogram("run_seconds", "Time spent on a run.", ["kind"], buckets=SECONDS, **own)
        self._calls = Histogram(
            "call_seconds", "Model calls, tools, searches, fetches.", ["kind"], buckets=SECONDS, **own
        )
        self._tokens = Counter("model_tokens", "Tokens read and written.", ["direction"], **own)
        self.unfinished = Gauge("unfinished_runs", "In all processes.", ["status"], **own)
        self.indexing = Gauge("passages_to_embed", "In all processes.", **own)
        self.workers = Gauge("workers", "Processes that share the runs.", **own)
        self._traces = _provider(otlp_url) if otlp_url else None

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)

    def took_step(self, run: str, root: str, name: str, started: datetime, calls: Sequence[Call]) -> None:
        for call in calls:
            self._calls.labels(call.kind).observe(call.seconds)
            self._tokens.labels("prompt").inc(call.prompt_tokens)
            self._tokens.labels("completion").inc(call.completion_tokens)
        if self._traces:
            self._trace(run, root, name, started, calls)

    def ended(self, run: str, key: str, kind: str, outcome: str, seconds: float) -> None:
        self._runs.labels(kind, outcome).inc()
        self._run_seconds.labels(kind).observe(seconds)
        log.info("run ended", extra={"run": run, "key": key, "kind": kind, "outcome": outcome, "seconds": seconds})

    def close(self) -> None:
        if self._traces:
            self._traces.shutdown()

    def _trace(self, run: str, root: str, name: str, started: datetime, calls: Sequence[Call]) -> None:
        """The trace's id comes from the run's, so that steps on different workers meet in one trace."""
        from opentelemetry import trace

        assert self._traces is not None
        number = int.from_bytes(hashlib.sha256(root.encode()).digest()[:16])
        whole = trace.NonRecordingSpan(trace.SpanContext(number, int(root, 16), True, trace.TraceFlags(1)))
        tracer, attributes = (
            self._traces.get_tracer("nightdesk"),
            {"gen_ai.conversation.id": root, "nightdesk.run": run},
        )
        step = tracer.start_span(
            name, trace.set_span_in_context(whole), attributes=attributes, start_time=_nanos(started)
        )
        for call in calls:
            begun, within = _nanos(call.started), trace.set_span_in_context(step)
            span = tracer.start_span(f"{call.kind} {call.name}", within, attributes=_described(call), start_time=begun)
            span.end(begun + int(call.seconds * 1e9))
        step.end()


def _described(call: Call) -> dict[str, str | int]:
    if call.kind != "model":
        return {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name if call.kind == "tool" else call.kind,
        }
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "ollama",
        "gen_ai.request.model": call.name,
        "gen_ai.usage.input_tokens": call.prompt_tokens,
        "gen_ai.usage.output_tokens": call.completion_tokens,
    }


def _nanos(moment: datetime) -> int:
    return int(moment.replace(tzinfo=UTC).timestamp() * 1e9)


def _provider(url: str) -> Any:
    """Not the global one, which libraries would fill with addresses and error messages."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource({"service.name": "nightdesk"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url.removesuffix('/v1/traces')}/v1/traces")))
    return provider
