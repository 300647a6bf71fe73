"""A benchmark: ingest and catch-up through Kafka, beside the embedded path."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import Server, eventually, recording
from kafka import Broker

# The broker's Java needs a few rounds to warm up.
WARM_UP_ROUNDS = 2


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def one_round(folder, broker, name, events):
    servers = []

    def start(*flags):
        servers.append(Server(folder / f"{name}-{len(servers)}", *flags, cluster=name))
        return servers[-1]

    try:
        embedded = start()
        kafka = ("--kafka", broker.address, "--only-cluster", name)
        broker.create(f"reckon.{name}")
        replica = start(*kafka)
        eventually(lambda: replica.call("GET", "/readyz")[0] == 200)
        ingests = [seconds(lambda server=server: server.post(events)) for server in (embedded, replica)]
        caught_up = f"/v1/cluster?minSeq={replica.get('/v1/cluster')['seq']}&timeout=5m"
        return *ingests, seconds(lambda: start(*kafka).get(caught_up))
    finally:
        for server in servers:
            server.kill()


def run(folder, broker, lines, rounds):
    events = b"".join(lines)
    times = [one_round(folder, broker, f"round{number}", events) for number in range(rounds)][
        -max(rounds - WARM_UP_ROUNDS, 1) :
    ]
    for column, what in enumerate(("embedded ingest", "ingest through Kafka", "start and catch-up from Kafka")):
        rate = len(lines) / statistics.median(row[column] for row in times)
        yield f"{what}: {rate:,.0f} events/s, {statistics.median(row[0] / row[column] for row in times):.2f} x embedded"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        broker = Broker(Path(scratch))
        try:
            plan = (recording("small"), 1) if "--quick" in sys.argv else (recording("large"), 7 + WARM_UP_ROUNDS)
            print(*run(Path(scratch), broker, *plan), sep="\n")
        finally:
            broker.kill()


if __name__ == "__main__":
    main()
