"""usage: soak.py MINUTES    One server watches a busy control plane while one thing after another goes wrong."""

import http.client
import itertools
import json
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cluster import Workload, add_node, await_synced, await_views_equal_list, write_kubeconfig
from controlplane import ApiError, ControlPlane
from harness import Server, resident_mib
from proxies import Saboteur

BEACON = "example.com/beacon"
# docs/watching.md promises 7 seconds. One more is for the reply's own way.
SYNCED_AGE_MAX = 8
GROWTH_MAX = 1.1
SAMPLE = timedelta(minutes=1)
REMEMBERED = timedelta(hours=1)


class Soak:
    def __init__(self, plane, proxy, server):
        self.plane, self.proxy, self.server = plane, proxy, server
        self.over = threading.Event()
        self.beacons = [(0, 0)]  # When the API server acknowledged each value.
        self.answers, self.faults, self.wrong, self.resident = Counter(), Counter(), [], []

    def send_beacons(self):
        for value in itertools.count(1):
            if self.over.wait(0.2):
                return
            with suppress(OSError, http.client.HTTPException, ApiError):
                self.plane.client.patch(
                    "/api/v1/nodes/beacon/status", {"status": {"allocatable": {BEACON: str(value)}}}
                )
                self.beacons.append((time.time(), value))

    def check_answers(self):
        while not self.over.wait(0.1):
            asked = time.time()
            reply = self.server.get("/v1/nodes?name=beacon")
            claimed = datetime.fromisoformat(reply["currentAsOf"]).timestamp()
            due = next(value for at, value in reversed(self.beacons) if at <= claimed)
            shown = reply["items"][0]["allocatable"].get(BEACON, 0)
            self.answers["synced" if reply["synced"] else "not synced"] += 1
            if shown < due or (reply["synced"] and asked - claimed > SYNCED_AGE_MAX):
                self.wrong.append(f"at {asked:.3f}, beacon {shown} where {due} was due: {reply | {'items': []}}")
            self.resident.append(resident_mib(self.server.process))

    def silent_network(self):
        self.proxy.hanging = True
        time.sleep(12)
        self.proxy.hanging = False

    def overloaded_api_server(self):
        self.proxy.answer = lambda path: (503, {"message": "busy"})
        time.sleep(10)
        self.proxy.answer = lambda path: None

    def crashed_api_server(self):
        self.plane.stop_apiserver(grace=0)
        self.plane.start_apiserver()

    def frozen_server(self):
        self.server.process.send_signal(signal.SIGSTOP)
        time.sleep(10)
        self.server.process.send_signal(signal.SIGCONT)

    def rebuild(self):
        assert self.server.call("POST", "/v1/rebuild")[0] == 200

    def questions(self):
        for path in ("/v1/jobs?at=-2m", "/v1/usage", "/v1/timeline"):
            self.server.get(path)

    def run(self, seconds):
        faults = (self.silent_network, self.questions, self.overloaded_api_server, self.frozen_server, self.rebuild)
        end = time.monotonic() + seconds
        with ThreadPoolExecutor() as pool, Workload(self.plane):
            threads = [pool.submit(self.send_beacons), pool.submit(self.check_answers)]
            try:
                for fault in itertools.cycle((*faults, self.crashed_api_server)):
                    if time.monotonic() > end:
                        break
                    fault()
                    self.faults[fault.__name__] += 1
                    await_synced(self.server)
                    time.sleep(15)
            finally:
                self.over.set()
        for thread in threads:
            thread.result()
        await_views_equal_list(self.server, self.plane)
        assert self.server.get("/v1/verify")["ok"]

    def report(self):
        """Gives whether all was well. The first half is for the caches to fill."""
        size = len(self.resident) // 4
        quarters = [statistics.median(self.resident[index * size : (index + 1) * size]) for index in range(4)]
        print(f"{self.server.get('/v1/status')['seq']:,} records; faults {dict(self.faults)}")
        print(f"answers {dict(self.answers)}, of which {len(self.wrong)} wrong", *self.wrong[:10], sep="\n")
        print("resident MiB by quarter:", *(f"{quarter:.0f}" for quarter in quarters))
        return not self.wrong and len(self.answers) == 2 and quarters[3] <= GROWTH_MAX * quarters[1]


def sample_of_churn(plane, folder):
    """The last version of each object that the workload makes in a minute."""
    server = Server(folder, "--kubeconfig", plane.kubeconfig)
    try:
        await_synced(server)
        start = server.get("/v1/status")["seq"]
        with Workload(plane):
            time.sleep(SAMPLE.total_seconds())
        objects = [json.loads(line)["object"] for line in server.raw(f"/v1/events?from={start}").splitlines()]
    finally:
        server.kill()
    return list({one["metadata"]["uid"]: one for one in objects if one.get("kind") in ("Pod", "Job", "Event")}.values())


def hour_of_deletions(sample):
    """What is deleted is remembered for an hour. With that hour behind it, a log forgets as much as it learns."""
    copies, now = REMEMBERED // SAMPLE, datetime.now(UTC)
    for number, (copy, one) in enumerate(itertools.product(range(copies), sample)):
        metadata = json.loads(json.dumps(one["metadata"])) | {"resourceVersion": "1"}
        for named in (metadata, *metadata.get("ownerReferences", ())):
            named |= {key: f"{named[key]}-{copy}" for key in ("name", "uid")}
        at = now - REMEMBERED * (1 - number / (copies * len(sample)))
        yield json.dumps({"type": "DELETED", "time": at.isoformat(), "object": one | {"metadata": metadata}}) + "\n"


def main(minutes):
    with (
        tempfile.TemporaryDirectory() as folder,
        # Events would otherwise pile up for an hour, so that the cluster itself would grow.
        ControlPlane(controllers=True, scheduler=True, apiserver_flags=["--event-ttl=1m"]) as plane,
        closing(Saboteur(plane)) as proxy,
    ):
        for name in ("beacon", "worker"):
            add_node(plane, name)
        kubeconfig = write_kubeconfig(Path(folder, "proxy.conf"), {"server": proxy.url}, {})
        sample = sample_of_churn(plane, Path(folder, "sample"))
        server = Server(Path(folder, "server"))
        try:
            print(f"{server.post(line.encode() for line in hour_of_deletions(sample))['seq']:,} deletions come first")
            server.stop()
            server.flags = ("--kubeconfig", kubeconfig)
            server.start()
            await_synced(server)
            soak = Soak(plane, proxy, server)
            soak.run(60 * minutes)
            return soak.report()
        finally:
            server.kill()


if __name__ == "__main__":
    sys.exit(0 if main(float(sys.argv[1])) else 1)
