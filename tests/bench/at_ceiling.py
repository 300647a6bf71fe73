"""The largest cluster that Kubernetes supports."""

import json
import random
import subprocess
import time

import gpu_cluster
from bench import bytes_under, percentile, post_file
from harness import resident_mib
from peers import PEERS, running
from report import timed


def ceiling(bench):
    plan = bench.plan
    crowd, replaced = ("crowd", plan.nodes, plan.tasks, 30), plan.tasks // 5
    with bench.server() as server:
        bench.stream(server, *crowd, "populate")
        seq = bench.stream(server, *crowd, "churn", 0, replaced)["seq"]
        time.sleep(plan.seconds)
        ours = resident_mib(server.process)
        bench.report.figure(f"resident at {plan.tasks:,} tasks, after {seq:,} events", ours, "MiB")
        seq = bench.stream(server, *crowd, "churn", replaced, 9 * replaced)["seq"]
        time.sleep(plan.seconds)
        later = resident_mib(server.process)
        bench.report.figure(f"resident after {seq:,} events", later, "MiB")
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with running([PEERS / "informer", server.url + "/kube/default/now"], text=True, env={}, **pipes) as informer:
            assert informer.stdout.readline() == f"SYNCED {plan.nodes + plan.tasks}\n"
            theirs = resident_mib(informer)
        bench.report.figure("resident, an informer of its pods and nodes", theirs, "MiB")
        bench.report.ratio("Less memory, against an informer", [theirs], [ours], chart=True)
        bench.report.ratio("memory after 10 x the churn", [later], [ours])
        bench.await_packed(server)
        server.kill()
        bench.report.figure("start at the ceiling, after a kill", 1000 * timed(server.start), "ms")
        server.stop()
        bench.report.figure("disk at the ceiling", bytes_under(server.data) / seq, "B an event")
        bench.report.figure("start at the ceiling, after a stop", 1000 * timed(server.start), "ms")
        step = plan.tasks // 150
        for what, at in (("a past point", seq // 2), ("a step on", seq // 2 + step), ("a step back", seq // 2 - step)):
            bench.report.figure(
                f"{what} at the ceiling", 1000 * timed(lambda at=at: server.raw(f"/v1/nodes?at={at}")), "ms"
            )
        _schedulers(bench, server, crowd)


def _schedulers(bench, server, crowd):
    bench.stream(server, *crowd, "gangs", bench.plan.waiting)
    pod = server.get("/kube/default/now/api/v1/namespaces/gangs/pods/g0-0")
    names = server.names("/v1/nodes")
    body = json.dumps({"Pod": pod, "Nodes": None, "NodeNames": random.Random(1).sample(names, len(names))})
    with server.connect() as connection:

        def call():
            connection.request("POST", "/extender/default/kube-scheduler/filter", body.encode())
            return connection.getresponse().read()

        assert len(json.loads(call())["NodeNames"]) == len(names)
        times = [1000 * timed(call) for _ in range(200 * bench.plan.rounds)]
    bench.report.figure(f"extender filter over {len(names):,} nodes, p99", percentile(times, 99), "ms")
    assert f"would place {bench.plan.waiting} pods" in server.cli("schedule", "--dry-run").stderr
    times = [1000 * timed(lambda: server.cli("schedule", "--dry-run")) for _ in range(bench.plan.rounds)]
    bench.report.figure(f"schedule --dry-run of {bench.plan.waiting:,} tasks", times, "ms")


def shapes(bench):
    tasks, costs = bench.plan.big_job, {}
    batch = tasks // 50
    crowds = {"small": ("crowd", bench.plan.nodes, tasks, 25), "large": ("crowd", 1, tasks, 2 * tasks)}
    with bench.server("small") as small, bench.server("large") as large:
        servers = {"small": small, "large": large}
        for name, crowd in crowds.items():
            bench.stream(servers[name], *crowd, "populate")
        for number in range(bench.plan.rounds):
            for what in ("churn", "touch"):
                for name, crowd in crowds.items():
                    seconds, count = post_file(servers[name], bench.file("batch", *crowd, what, number * batch, batch))
                    costs.setdefault((what, name), []).append(1e6 * seconds / count)
    for what, title in (
        ("churn", f"a task's event, in one job of {tasks:,}"),
        ("touch", f"a node's event, with {tasks:,} tasks on it"),
    ):
        bench.report.figure(title, costs[what, "large"], "us")
        bench.report.ratio("against small jobs and nodes", costs[what, "large"], costs[what, "small"])


def gpus(bench):
    plan = bench.plan
    crowd, batch, held = ("crowd", plan.nodes, plan.tasks, 30), plan.tasks // 50, 4 * plan.nodes
    with bench.server("plain") as plain, bench.server("gpus") as gpus:
        costs = {plain: [], gpus: []}
        for server in costs:
            bench.stream(server, *crowd, "populate")
        namespaces = {job["namespace"] for job in gpus.get("/v1/jobs")["items"]}
        gpus.post(b"".join(gpu_cluster.devices_and_quotas(plan.nodes, plan.quotas, namespaces)))
        gpus.post(b"".join(gpu_cluster.holders(range(held), plan.nodes, plan.quotas, "ADDED")))
        assert len(gpus.get("/v1/devices")["items"]) == gpu_cluster.GPUS_PER_NODE * plan.nodes
        for first in range(0, plan.rounds * batch, batch):
            events = bench.file("batch", *crowd, "churn", first, batch)
            for server, per_event in costs.items():
                seconds, count = post_file(server, events)
                per_event.append(1e6 * seconds / count)
                with events.open("ab") as file:
                    for start, type_ in ((first, "DELETED"), (first + held, "ADDED")):
                        file.writelines(
                            gpu_cluster.holders(range(start, start + batch // 5), plan.nodes, plan.quotas, type_)
                        )
        bench.report.figure("an event, with devices and quotas", costs[gpus], "us")
        bench.report.ratio("against one without them", costs[gpus], costs[plain])
        bench.stream(gpus, *crowd, "gangs", 8)
        gpus.post(b"".join(gpu_cluster.gang_of_claims(8)))
        for gang in ("g0", "claims"):
            path = f"/v1/explain?kind=job&namespace=gangs&name={gang}"
            times = [1000 * timed(lambda path=path: gpus.raw(path)) for _ in range(plan.rounds)]
            bench.report.figure(f"explaining the gang {gang} ({gpus.get(path)['causes'][0]['code']})", times, "ms")
