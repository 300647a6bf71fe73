"""A benchmark: how fast a real Volcano places pods by itself, with the shipped setting, and with the predicate."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from batch_systems import VOLCANO, Volcano, is_built, volcano_settings
from cluster import PODS, await_synced
from controlplane import ControlPlane
from gpu_scene import add_gpu_node, gpu_pod_spec
from harness import Server

GROUPS = f"{VOLCANO}/namespaces/default/podgroups"
GANG, WAVES = 8, 4


def place_in_waves(client, gangs):
    """Lets a wave's gangs in when the wave before is bound, so each takes a cycle. The first only sets the pace."""
    since = client.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"]
    bound, ends = set(), []
    with closing(client.stream(f"{PODS}?watch=true&resourceVersion={since}")) as events:
        for wave in range(WAVES):
            for gang in range(wave * gangs, (wave + 1) * gangs):
                body = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup"}
                client.post(GROUPS, body | {"metadata": {"name": f"g{gang}"}, "spec": {"minMember": GANG}})
            while len(bound) < (wave + 1) * gangs * GANG:
                if "nodeName" in (pod := json.loads(events.readline())["object"])["spec"]:
                    bound.add(pod["metadata"]["name"])
            ends.append(time.perf_counter())
    return (WAVES - 1) * gangs * GANG / (ends[-1] - ends[0])


def measure(volcano, folder, setting, gangs):
    client = volcano.plane.client

    def add_pod(number):
        metadata = {"name": f"p{number}", "annotations": {"scheduling.k8s.io/group-name": f"g{number // GANG}"}}
        client.post(PODS, {"metadata": metadata, "spec": gpu_pod_spec(1, schedulerName="volcano")})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_pod, range(WAVES * gangs * GANG)))
    with ExitStack() as stack:
        server = None
        if setting != "alone":
            server = Server(folder, "--kubeconfig", volcano.plane.kubeconfig)
            stack.callback(server.kill)
            await_synced(server)
        stack.enter_context(volcano.scheduler(volcano_settings(server, setting == "predicate")))
        rate = place_in_waves(client, gangs)
        assert not server or b'reckon_cache_comparisons_total{cluster="default"} 0' not in server.raw("/metrics")
    client.delete(PODS, gracePeriodSeconds=0)
    client.delete(GROUPS)
    return rate


def run(folder, build, nodes, rounds):
    """Gives pods a second by setting, for each round. The predicate is slow, so it has only the first."""
    rates = {"alone": [], "shipped": [], "predicate": []}
    with ControlPlane(apiserver_flags=["--delete-collection-workers=8"]) as plane, Volcano(plane, build) as volcano:
        for number in range(nodes):
            add_gpu_node(plane, f"n{number}", 8)
        for turn, setting in enumerate(["predicate", *rounds * ["alone", "shipped"]]):
            rates[setting].append(measure(volcano, folder / f"volcano-{turn}", setting, max(nodes // 6, 1)))
    return rates


def volcano(bench):
    build, nodes, rounds = bench.plan.volcano
    if not is_built(build):
        return print("Volcano is not built, so its rate is not measured: run ops/bench volcano.")
    rates = run(bench.folder, build, nodes, rounds)
    bench.report.figure(f"Volcano alone on {nodes} nodes", rates["alone"], "pods/s")
    for setting, what in (("shipped", "the shipped setting"), ("predicate", "the predicate")):
        bench.report.figure(f"Volcano with {what}", rates[setting], "pods/s")
        bench.report.ratio("against Volcano alone", rates[setting], rates["alone"][: len(rates[setting])])
