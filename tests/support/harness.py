"""Runs build/reckon as a user would."""

import http.client
import json
import lzma
import os
import re
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RECKON = os.environ.get("RECKON", str(ROOT / "build" / "reckon"))
SAMPLES = ROOT / "samples"
GPU_INCIDENT = SAMPLES / "incidents" / "kube-batch-gpu-task-dropped.jsonl"


def missing(message):
    """On a user's machine the test skips. Under CI that would hide it, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def recording(name):
    return lzma.decompress((SAMPLES / "recordings" / name / "events.jsonl.xz").read_bytes()).splitlines(keepends=True)


def reckon(*args, stdin=None, status=0, env=None):
    done = subprocess.run(
        [RECKON, *map(str, args)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | (env or {}),
    )
    assert done.returncode == status, done.stderr
    return done


def eventually(check, timeout=60, pause=0.05):
    """Calls `check` until it neither fails an assertion nor returns False. The timeout only guards against a hang."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(AssertionError, KeyError, OSError):
            if (result := check()) is not False:
                return result
        time.sleep(pause)
    result = check()
    assert result is not False
    return result


def resident_mib(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def node(name, version=1, **metadata):
    metadata |= {"name": name, "uid": name, "resourceVersion": str(version)}
    return json.dumps({"type": "ADDED", "object": {"apiVersion": "v1", "kind": "Node", "metadata": metadata}}) + "\n"


class Server:
    """`reckon serve` on loopback, on a port that stays the same across restarts."""

    def __init__(self, folder, *flags, cluster="default", command="serve", prefix=()):
        self.cluster, self._command = cluster, command
        folder.mkdir(exist_ok=True)
        self.data, self.log, self.flags = folder / "data", folder / "server.log", flags
        self.port, self.tls, self.headers, self._prefix = 0, None, {}, prefix
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            command = [RECKON, self._command, "--data", self.data, "--listen", f"127.0.0.1:{self.port}", *self.flags]
            environment = os.environ | {"TMPDIR": str(self.log.parent)}
            self.process = subprocess.Popen([*self._prefix, *command], stdout=log, stderr=log, env=environment)
        eventually(lambda: "erving on" in self.log.read_text() or self.process.poll() is not None, pause=0.002)
        serving = re.search(r"[Ss]erving on (https?://127.0.0.1:(\d+))", self.log.read_text())
        assert serving, self.log.read_text()
        self.url, self.port = serving[1], int(serving[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()

    def connect(self):
        if self.tls:
            return closing(http.client.HTTPSConnection("127.0.0.1", self.port, timeout=120, context=self.tls))
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120))

    def call(self, method, path, body=None, headers=None):
        if path.startswith("/v1/") and "cluster=" not in path:
            path += f"{'&' if '?' in path else '?'}cluster={self.cluster}"
        with self.connect() as connection:
            connection.request(method, path, body, headers or self.headers)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())

    def raw(self, path):
        with self.connect() as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            return reply.read()

    def get(self, path):
        status, reply = self.call("GET", path)
        assert status == 200, reply
        return reply

    def post(self, body, query=""):
        status, reply = self.call("POST", "/v1/events" + query, body)
        assert status == 200, reply
        return reply

    def names(self, path):
        return [row["name"] for row in self.get(path)["items"]]

    def cli(self, *args, **options):
        return reckon(
            *args, "--server", self.url, *([] if "--cluster" in args else ["--cluster", self.cluster]), **options
        )
