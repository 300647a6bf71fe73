"""Fixtures for replicas on a real broker. The tests of one file share it, and each has a cluster of its own."""

import http.client
import secrets
import time
from contextlib import suppress

import pytest
from cluster import sources
from harness import eventually, missing
from kafka import Broker, is_installed


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    if not is_installed():
        missing("Kafka is not installed: run ops/test, which needs Java 17 and Maven for it")
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    yield broker
    broker.kill()


@pytest.fixture
def name(broker):
    if broker.process.poll() is not None:
        broker.start()
    return "c" + secrets.token_hex(4)


@pytest.fixture
def replica(serve, broker, name):
    def start(*flags, ready=True):
        server = serve("--kafka", broker.address, "--only-cluster", name, "--cluster", name, *flags, cluster=name)
        if ready:
            await_ready(server)
        return server

    broker.create(f"reckon.{name}")
    return start


def await_ready(server):
    eventually(lambda: server.call("GET", "/readyz")[0] == 200 and sources(server)["kafka"]["state"] == "Watching")


def standing(server):
    return [server.get("/v1/status")[key] for key in ("logId", "seq", "time", "digest")]


def await_agreement(*servers):
    eventually(lambda: all(standing(server) == standing(servers[0]) for server in servers))


def send_until_acknowledged(server, lines, progress):
    deadline = time.monotonic() + 240
    for start in range(0, len(lines), 100):
        while time.monotonic() < deadline:
            with suppress(OSError, http.client.HTTPException):
                if server.call("POST", "/v1/events", b"".join(lines[start : start + 100]))[0] == 200:
                    progress.append(start)
                    break
            time.sleep(0.1)
