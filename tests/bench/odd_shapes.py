"""Stores that have a great deal of one thing."""

import json
import uuid

from bench import post_file
from harness import node, resident_mib
from report import timed


def history(bench):
    versions = bench.plan.versions
    with bench.server() as server:
        for name, count in (("old", versions), ("young", 20)):
            server.post("".join(node(name, version + 1, labels={"beat": str(version)}) for version in range(count)))
        server.stop()
        server.start()
        for name, count in (("old", versions), ("young", 20)):
            path = f"/v1/history?kind=node&name={name}&limit=10"
            times = [1000 * timed(lambda path=path: server.raw(path)) for _ in range(bench.plan.rounds)]
            bench.report.figure(f"the last 10 of a node's {count:,} versions", times, "ms")


def idle(bench):
    clusters = bench.plan.clusters
    with bench.server() as server:
        for number in range(clusters):
            server.post(node("n1"), f"?cluster=c{number}")
        blocks = sum(path.stat().st_blocks for path in server.data.rglob("*"))
        bench.report.figure(f"disk for an idle cluster, of {clusters}", blocks / 2 / clusters, "KiB")


def _remark(number):
    pod, uid = f"train-{number // 4}-worker", str(uuid.UUID(int=number))
    metadata = {"namespace": "ml", "name": f"{pod}.{number:016x}", "uid": uid, "resourceVersion": str(number + 1)}
    subject = {"kind": "Pod", "namespace": "ml", "name": pod, "uid": str(uuid.UUID(int=~(number // 4) % 2**128))}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": subject}
    return json.dumps({"type": "ADDED", "object": event | {"reason": "Started", "message": "Started container"}}) + "\n"


def remarks(bench):
    """Kubernetes' own Events."""
    count, events = bench.plan.remarks, bench.folder / "remarks"
    events.write_text(node("n1") + "".join(map(_remark, range(count))))
    with bench.server() as server:
        post_file(server, events)
        server.stop()
        server.start()
        bench.report.figure(f"resident with {count:,} live Events", resident_mib(server.process), "MiB")
        bench.report.figure("a past point among them", 1000 * timed(lambda: server.raw(f"/v1/nodes?at={count}")), "ms")
        bench.report.figure("resident with that point", resident_mib(server.process), "MiB")
