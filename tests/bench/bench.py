"""What the parts of the benchmark share: their sizes, events and servers."""

import json
import shutil
import socket
import statistics
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Server, recording
from report import Report

TOOL = ROOT / "build" / "reckon_bench"


@dataclass
class Plan:
    recording: str = "large"
    rounds: int = 5
    copies: int = 10
    churn_copies: int = 63
    points: int = 15
    nodes: int = 5000
    tasks: int = 150_000
    big_job: int = 100_000
    waiting: int = 10_000
    followers: int = 100
    seconds: int = 3
    changes: int = 1000
    senders: tuple = (16, 64)
    large_object: int = 13 << 20
    runs: int = 1_000_000
    quotas: int = 500
    jobs: int = 31_000
    volcano: tuple = ("volcano-optimized", 150, 3)  # The build, the nodes and the rounds.
    versions: int = 30_000
    clusters: int = 255
    remarks: int = 300_000
    events: Path | None = None


QUICK = Plan("small", 1, 1, 1, 2, 10, 300, 200, 16, 2, 1, 20, (2,), 200_000, 2000, 4, 300, ("volcano", 6, 1), 50, 2, 50)


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def bytes_under(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def post_file(server, path):
    """Gives the seconds until its events are durable and visible, and their count."""
    with socket.create_connection(("127.0.0.1", server.port)) as connection, path.open("rb") as file:
        began = time.perf_counter()
        connection.sendall(f"POST /v1/events HTTP/1.0\r\nContent-Length: {path.stat().st_size}\r\n\r\n".encode())
        connection.sendfile(file)
        reply = json.loads(connection.makefile().read().split("\n\n")[1])
        assert "error" not in reply and not reply["duplicates"], reply
        return time.perf_counter() - began, reply["accepted"]


class Bench:
    def __init__(self, folder, plan):
        self.folder, self.plan, self.report = folder, plan, Report()
        self.recording = folder / "recording.jsonl"
        self.recording.write_bytes(
            b"".join(line for line in recording(plan.recording) if b'"BOOKMARK"' not in line[:80])
        )

    def make(self, command, *arguments):
        return [TOOL, command, self.recording, *map(str, arguments)]

    def file(self, name, *arguments):
        with (self.folder / name).open("wb") as file:
            subprocess.run(self.make(*arguments), stdout=file, check=True)
        return self.folder / name

    def stream(self, server, *arguments):
        with subprocess.Popen(self.make(*arguments), stdout=subprocess.PIPE, pipesize=1 << 20) as maker:
            return server.post(iter(lambda: maker.stdout.read1(1 << 20), b""))

    def await_packed(self, server):
        """A server packs every two seconds, for as long as it finds something."""
        files = None
        while files != (files := set(server.data.rglob("*.sst"))):
            time.sleep(self.plan.seconds)

    @contextmanager
    def server(self, name="reckon"):
        server = Server(self.folder / name)
        try:
            yield server
        finally:
            server.kill()
            shutil.rmtree(self.folder / name)
