"""A benchmark: how long after the API server's reply a change is visible in the views."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from cluster import PODS, Workload, add_node, add_pod, await_synced
from controlplane import ControlPlane
from harness import Server


def measure(plane, server, changes):
    add_node(plane, "n1")
    add_pod(plane, "probe", nodeName="n1")
    await_synced(server)
    with Workload(plane):
        for change in range(changes):
            plane.client.patch(f"{PODS}/probe", {"metadata": {"labels": {"change": str(change)}}})
            replied, seq = time.perf_counter(), 0
            query = f"/v1/tasks?namespace=default&name=probe&labelSelector=change={change}&minSeq="
            while not (reply := server.get(query + str(seq)))["items"]:
                seq = reply["seq"] + 1
            yield (time.perf_counter() - replied) * 1000
            time.sleep(0.02)


def main():
    changes = 20 if "--quick" in sys.argv else 3000
    with tempfile.TemporaryDirectory() as folder, ControlPlane(controllers=True, scheduler=True) as plane:
        server = Server(Path(folder), "--kubeconfig", plane.kubeconfig)
        try:
            cuts = statistics.quantiles(measure(plane, server, changes), n=100, method="inclusive")
        finally:
            server.kill()
    print(f"API server's reply to visible, {changes} changes: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms")


if __name__ == "__main__":
    main()
