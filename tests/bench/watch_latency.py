"""A benchmark: how long after the API server's reply a change is visible in the views."""

import time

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


def run(folder, changes):
    with ControlPlane(controllers=True, scheduler=True) as plane:
        server = Server(folder, "--kubeconfig", plane.kubeconfig)
        try:
            return list(measure(plane, server, changes))
        finally:
            server.kill()
