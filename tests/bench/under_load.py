"""Readers, followers and senders, and how soon an event shows."""

import os
import re
import subprocess
from collections import Counter

import kafka_throughput
import large_senders
import watch_latency
from bench import TOOL, percentile, post_file
from report import timed


def serving(bench):
    def rate(url):
        output = subprocess.check_output(["wrk", "-t1", "-c64", f"-d{bench.plan.seconds}s", url], text=True)
        assert "Non-2xx" not in output
        return float(re.search(r"Requests/sec:\s+(\S+)", output)[1])

    with bench.server() as server:
        post_file(server, bench.recording)
        paths = ("/healthz", "/v1/nodes?name=" + server.names("/v1/nodes")[-1])
        health, row = zip(*([rate(server.url + path) for path in paths] for _ in range(bench.plan.rounds)), strict=True)
    bench.report.figure("/healthz", list(health), "requests/s")
    bench.report.figure("one node's row", list(row), "requests/s")
    bench.report.ratio("one node's row against /healthz", row, health)


def feed(bench):
    lines = bench.recording.read_bytes().splitlines(keepends=True)
    half, rounds = len(lines) // 2, []
    (bench.folder / "rest").write_bytes(b"".join(lines[half:]))
    for _ in range(bench.plan.rounds):
        with (bench.folder / "synced").open("wb", buffering=0) as file:
            syncs = [timed(lambda line=line: (file.write(line), os.fdatasync(file))) for line in lines[:1000]]
        with bench.server() as server:
            server.post(b"".join(lines[:half]))
            output = subprocess.check_output(
                [TOOL, "feed", bench.folder / "rest", str(server.port), str(bench.plan.followers)]
            )
        rounds.append([1000 * value for value in (*map(float, output.split()), percentile(syncs, 99))])
    median, tail, sync = (list(column) for column in zip(*rounds, strict=True))
    for name, values in (
        ("POST to followers, p50", median),
        ("POST to followers, p99", tail),
        ("fdatasync, p99", sync),
    ):
        bench.report.figure(name, values, "ms")
    bench.report.ratio("feed's p99 against fdatasync's", tail, sync)


def senders(bench):
    for shape, body in large_senders.shapes(bench.plan.large_object):
        for count in bench.plan.senders:
            with bench.server() as server:
                peak, statuses = large_senders.peak_mib(server, body, count)
            bench.report.figure(f"peak resident, {count} senders of {shape} {dict(Counter(statuses))}", peak, "MiB")


def watch(bench):
    times = watch_latency.run(bench.folder / "watch", bench.plan.changes)
    for rank in (50, 99):
        bench.report.figure(f"API server's reply to visible, p{rank}", percentile(times, rank), "ms")


def kafka(bench):
    events = bench.recording.read_bytes()
    embedded, through, catch_up = kafka_throughput.run(bench.folder / "kafka", events, bench.plan.rounds)
    for what, times in (("ingest through Kafka", through), ("start and catch-up from Kafka", catch_up)):
        bench.report.figure(what, [events.count(b"\n") / seconds for seconds in times], "events/s")
        bench.report.ratio("against embedded ingest", embedded, times)
