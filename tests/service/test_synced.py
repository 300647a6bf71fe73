"""`synced` against a real API server: while a pod that holds GPUs is missing from the views, they do not claim it."""

import json
import re
import secrets
import signal
import subprocess
import threading
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from cluster import (
    PODS,
    Workload,
    add_pod,
    await_synced,
    delete_pod,
    install_crd,
    now,
    records,
    sources,
    write_kubeconfig,
)
from controlplane import ControlPlane
from harness import RECKON, SAMPLES, Server, eventually, node, recording
from proxies import Saboteur

GPU = "nvidia.com/gpu"
FOUR_GPUS = [{"name": "main", "image": "example.com/work", "resources": {"limits": {GPU: "4"}}}]


@pytest.fixture(scope="module")
def plane(kubernetes):
    with ControlPlane() as plane:
        plane.kubectl("create", "namespace", "ml")
        yield plane


@pytest.fixture
def gpu_node(plane):
    name, room = "gpu-" + secrets.token_hex(3), {"cpu": "8", "pods": "10", GPU: "4"}
    status = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    plane.client.post("/api/v1/nodes", {"metadata": {"name": name, "labels": {"is": name}}, "status": status})
    return name


@pytest.fixture
def proxy(plane):
    with closing(Saboteur(plane)) as proxy:
        yield proxy


@pytest.fixture
def behind_proxy(serve, proxy, tmp_path):
    return lambda: serve("--kubeconfig", write_kubeconfig(tmp_path / "proxy.conf", {"server": proxy.url}, {}))


def watch(serve, plane, *flags):
    server = serve("--kubeconfig", plane.kubeconfig, *flags)
    await_synced(server)
    return server


def fill(plane, gpu_node, namespace="default"):
    """Returns a time at which the node was full."""
    add_pod(plane, gpu_node + "-holder", namespace, nodeName=gpu_node, containers=FOUR_GPUS)
    return now()


def add_rival(plane, gpu_node, namespace="default"):
    spec = {"containers": FOUR_GPUS, "schedulerName": gpu_node, "nodeSelector": {"is": gpu_node}}
    return add_pod(plane, gpu_node + "-rival", namespace, **spec)


def reserve(server, uid, gpu_node):
    body = {"holder": "test", "placements": [{"task": uid, "node": gpu_node}]}
    return server.call("POST", "/v1/reservations", json.dumps(body))


def gpus_held(server, gpu_node, query=""):
    reply = server.get(f"/v1/nodes?name={gpu_node}{query}")
    return reply["synced"], reply["items"][0]["requested"].get(GPU, 0)


def assert_all_say_unsynced(server, gpu_node, rival):
    assert gpus_held(server, gpu_node) == (False, 0)
    assert not server.get("/v1/snapshot")["synced"]
    assert re.search(rb'reckon_synced\{cluster="default"\} 0', server.raw("/metrics"))
    assert reserve(server, rival, gpu_node)[0] == 503
    request = {"Pod": {"spec": {"containers": FOUR_GPUS}}, "NodeNames": [gpu_node]}
    assert (
        "not synced" in server.call("POST", "/extender/default/kube-scheduler/filter", json.dumps(request))[1]["Error"]
    )


def assert_past_has_the_gap(server, gpu_node, during):
    eventually(lambda: gpus_held(server, gpu_node) == (True, 4))
    assert gpus_held(server, gpu_node, f"&at={during}") == (False, 0)
    assert not server.get(f"/v1/timeline?from={during}&samples=2")["samples"]["synced"][0]


def test_a_rebuild_is_no_gap(plane, serve, gpu_node):
    server = watch(serve, plane)
    gaps = len(records(server, "GAP"))
    with Workload(plane):
        for _ in range(3):
            assert server.call("POST", "/v1/rebuild")[1]["synced"]
    fill(plane, gpu_node)
    eventually(lambda: gpus_held(server, gpu_node) == (True, 4))
    assert len(records(server, "GAP")) == gaps
    assert server.get("/v1/verify")["ok"]


def test_a_new_table_of_job_kinds_is_a_gap(plane, serve, gpu_node):
    server = serve()
    server.post(b"".join(recording("large")))
    server.stop()
    server.flags = ("--kubeconfig", plane.kubeconfig)
    rival = add_rival(plane, gpu_node)
    server.start()
    await_synced(server)
    # Pods are derived again, and the verification holds that back for longer.
    table = {"kinds": [{"apiGroup": "example.com", "kind": "Sweep", "role": "label:part"}]}
    calls = (("GET", "/v1/verify"), ("POST", "/v1/events", json.dumps({"type": "JOB_KINDS", "object": table})))
    chores = [threading.Thread(target=server.call, args=call) for call in calls]
    for chore in chores:
        chore.start()
    eventually(lambda: "rebuilt" in (sources(server)["Pod"]["message"] or ""), pause=0.001)
    during = fill(plane, gpu_node)
    assert gpus_held(server, gpu_node) != (True, 0)
    assert reserve(server, rival, gpu_node)[0] in (503, 409)
    for chore in chores:
        chore.join()
    eventually(lambda: gpus_held(server, gpu_node) == (True, 4))
    assert gpus_held(server, gpu_node, f"&at={during}") != (True, 0)
    assert "the views are being rebuilt" in [line["object"]["reason"] for line in records(server, "GAP")]


def test_a_full_disk_is_a_gap(plane, tmp_path, gpu_node):
    # The small disk exists only in the server's own mount namespace.
    mount = ["unshare", "-rm", "sh", "-c", 'mkdir -p "$0" && mount -t tmpfs -o size=256m none "$0" && exec "$@"']
    if subprocess.run([*mount, tmp_path / "trial", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not let a process mount a small disk for itself")
    rival = add_rival(plane, gpu_node)
    server = Server(tmp_path / "server", "--kubeconfig", plane.kubeconfig, prefix=[*mount, tmp_path / "server/data"])
    try:
        await_synced(server)
        filler = Path(f"/proc/{server.process.pid}/root{server.data}/filler")
        free = int(float(re.search(rb"^reckon_disk_free_bytes\S+ (\S+)", server.raw("/metrics"), re.MULTILINE)[1]))
        filler.write_bytes(bytes(free - (20 << 20)))
        fill(plane, gpu_node)
        eventually(lambda: "could not be written" in server.log.read_text(), pause=0.001)
        during = now()
        assert_all_say_unsynced(server, gpu_node, rival)
        filler.unlink()
        assert_past_has_the_gap(server, gpu_node, during)
    finally:
        server.kill()


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_store_that_was_watched_is_not_synced_without_its_watcher(plane, serve, gpu_node, end):
    rival = add_rival(plane, gpu_node)
    server = watch(serve, plane)
    getattr(server, end)()
    during = fill(plane, gpu_node)
    server.flags = ()
    server.start()
    assert_all_say_unsynced(server, gpu_node, rival)
    assert gpus_held(server, gpu_node, f"&at={during}") == (False, 0)
    assert "Pod" in server.get("/v1/status")["gaps"]


def test_a_store_that_is_only_sent_events_is_current_as_of_the_last(server):
    server.post(node("n1"))
    reply = server.get("/v1/nodes")
    assert (reply["synced"], reply["partial"], reply["gaps"], reply["currentAsOf"]) == (True, False, [], reply["time"])


def test_a_silent_connection_is_never_synced_for_more_than_eight_seconds(plane, proxy, behind_proxy, gpu_node):
    rival = add_rival(plane, gpu_node)
    server = behind_proxy()
    await_synced(server)
    proxy.hanging = True
    during = fill(plane, gpu_node)

    def noticed():
        asked = datetime.fromisoformat(now())
        reply = server.get("/v1/nodes")
        if reply["synced"] and asked - datetime.fromisoformat(during) > timedelta(seconds=8):
            pytest.fail("it still says synced")
        return not reply["synced"] and reply

    assert eventually(noticed)["currentAsOf"] < during
    assert_all_say_unsynced(server, gpu_node, rival)
    eventually(lambda: records(server, "GAP")[-1]["object"]["open"])
    proxy.hanging = False
    assert_past_has_the_gap(server, gpu_node, during)


def test_a_quiet_cluster_is_not_listed_to_prove_that_it_is_current(proxy, behind_proxy):
    server = behind_proxy()
    await_synced(server)
    proxy.requests.clear()
    eventually(lambda: sum(path.startswith("/api/v1/pods?watch") for _, path in proxy.requests) >= 3)
    assert server.get("/v1/status")["synced"]
    lists = [path for _, path in proxy.requests if "limit=" in path]
    assert all(path.endswith("limit=1") for path in lists)
    assert sum(path.startswith("/api/v1/pods") for path in lists) <= 1


def test_a_frozen_server_knows_it_when_it_wakes(plane, proxy, behind_proxy, gpu_node):
    server = behind_proxy()
    await_synced(server)
    server.process.send_signal(signal.SIGSTOP)
    during = fill(plane, gpu_node)
    threading.Event().wait(8)
    server.process.send_signal(signal.SIGCONT)
    assert gpus_held(server, gpu_node) != (True, 0)
    assert_past_has_the_gap(server, gpu_node, during)


def test_a_resumption_waits_for_a_confirming_list(proxy, behind_proxy):
    server = behind_proxy()
    await_synced(server)
    server.stop()
    proxy.answer = lambda path: (503, {"message": "busy"}) if path == "/api/v1/pods?limit=500" else None
    server.start()
    eventually(lambda: sources(server)["discovery"]["state"] == sources(server)["Node"]["state"] == "Watching")
    eventually(lambda: "busy" in (sources(server)["Pod"]["message"] or ""))
    assert not server.get("/v1/status")["synced"]
    proxy.answer = lambda path: None
    await_synced(server)


def test_nothing_is_placed_from_some_namespaces_unless_the_operator_vouches(plane, serve, spawn, gpu_node, tmp_path):
    fill(plane, gpu_node)
    rival = add_rival(plane, gpu_node, "ml")
    server = watch(serve, plane, "-n", "ml")
    during = now()
    assert server.get("/v1/nodes")["partial"] and server.get("/v1/snapshot")["partial"]
    status, reply = reserve(server, rival, gpu_node)
    assert status == 503 and "--no-other-namespaces" in reply["error"]["message"]
    explanation = server.cli("explain", "task", gpu_node + "-rival").stdout
    assert "fits now" not in explanation and "Only some namespaces" in explanation
    with (tmp_path / "schedule.log").open("w") as log:
        flags = ["--server", server.url, "--kubeconfig", plane.kubeconfig, "--scheduler-name", gpu_node]
        spawn([RECKON, "schedule", *flags], stderr=log)
    eventually(lambda: "nothing is placed, as the views are partial" in (tmp_path / "schedule.log").read_text())

    delete_pod(plane, gpu_node + "-holder")
    server.stop()
    server.flags += ("--no-other-namespaces",)
    server.start()
    eventually(lambda: server.get(f"/v1/tasks?name={gpu_node}-rival")["items"][0]["node"] == gpu_node)
    assert not server.get("/v1/nodes")["partial"] and server.get(f"/v1/nodes?at={during}")["partial"]


def test_what_leaves_the_scope_leaves_the_views_and_comes_back_with_it(plane, serve, gpu_node):
    fill(plane, gpu_node)
    add_rival(plane, gpu_node, "ml")
    server = watch(serve, plane, "--watch", "clusterroles")
    for flags, wanted in ((("-n", "ml"), {"ml"}), (("-n", "ml,default"), {"ml", "default"}), (("-n", "ml"), {"ml"})):
        server.stop()
        server.flags = ("--kubeconfig", plane.kubeconfig, *flags)
        server.start()
        await_synced(server)
        assert {row["namespace"] for row in server.get("/v1/tasks")["items"]} == wanted
        assert server.names("/v1/objects?kind=ClusterRole") == []
    server.stop()
    server.flags = ("--kubeconfig", plane.kubeconfig)
    server.start()
    await_synced(server)
    assert gpus_held(server, gpu_node) == (True, 4)
    assert len(server.names("/v1/tasks")) == len(plane.client.get("/api/v1/pods")["items"])


@pytest.mark.parametrize(
    ("failing", "status", "kind"),
    [
        ("/apis/kueue.x-k8s.io/v1beta2/workloads", 500, "Workload.kueue.x-k8s.io"),
        ("/apis/kueue.x-k8s.io/v1beta2", 503, "Workload.kueue.x-k8s.io"),
        ("/api/v1/events", 410, "Event"),
        ("/api/v1/events", 403, "Event"),
    ],
)
def test_a_kind_that_only_explains_stops_nothing(plane, proxy, behind_proxy, gpu_node, failing, status, kind):
    if b"workloads" not in plane.kubectl("get", "crd"):
        install_crd(plane, "kueue.x-k8s.io", "v1beta2", "Workload")
    rival = add_rival(plane, gpu_node)
    proxy.answer = lambda path: (status, {"message": "down"}) if path.startswith(failing) else None
    server = behind_proxy()
    await_synced(server)
    during = now()
    assert kind in server.get("/v1/status")["gaps"]
    assert server.call("GET", "/readyz")[0] == 200
    assert f"{kind} has not been watched since" in server.cli("explain", "task", gpu_node + "-rival").stdout
    assert reserve(server, rival, gpu_node)[0] == 201
    proxy.answer = lambda path: None
    eventually(lambda: server.get("/v1/status")["gaps"] == [])
    past = server.get(f"/v1/status?at={during}")
    assert past["synced"] and kind in past["gaps"]
    plane.client.delete(f"{PODS}/{gpu_node}-rival", gracePeriodSeconds=0)


def test_a_piped_watch_that_breaks_off_is_a_gap_until_a_complete_list(plane, server, gpu_node):
    def send_list(path, query=""):
        server.post(plane.client.raw("GET", path), "?authoritative=true" + query)

    add_rival(plane, gpu_node)
    send_list("/api/v1/nodes")
    send_list("/api/v1/pods")
    for _ in range(2):
        server.cli("ingest", SAMPLES / "forms" / "raw-watch-410.jsonl", status=1)
        during = now()
        assert server.get("/v1/status")["gaps"] == ["piped/Pod"]
        send_list("/api/v1/nodes")
        send_list("/api/v1/namespaces/ml/pods", "&namespace=ml")
        assert gpus_held(server, gpu_node) == (False, 0)
        send_list("/api/v1/pods")
        assert gpus_held(server, gpu_node) == (True, 0)
        assert gpus_held(server, gpu_node, f"&at={during}") == (False, 0)
