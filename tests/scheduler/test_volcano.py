"""reckon beside a real Volcano. The tests share a control plane, and each takes its nodes and jobs away again."""

import json
import re
import secrets
import socket
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from batch_systems import VOLCANO, Volcano, require, volcano_settings
from cluster import PODS, await_synced, records, write_kubeconfig
from controlplane import ApiError, ControlPlane
from gpu_scene import GPU, Kubelets, add_gpu_node, add_priorities, gpu_pod_spec, nonzero
from harness import Server, eventually
from proxies import Concealer

JOBS = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs"
GROUPS = f"{VOLCANO}/namespaces/default/podgroups"
QUICKLY = "--schedule-period=200ms"


@pytest.fixture(scope="module")
def volcano(kubernetes):
    require("volcano")
    with ControlPlane() as plane, Volcano(plane) as volcano:
        add_priorities(plane, low=1, high=1000)
        # Volcano lets no job in while the whole cluster is full.
        add_gpu_node(plane, "spare", 64, pool="spare")
        for queue in ("a", "b"):
            body = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": queue}}
            plane.client.post(f"{VOLCANO}/queues", body | {"spec": {"weight": 1, "reclaimable": True}})
        yield volcano


@pytest.fixture(scope="module")
def watcher(volcano, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("watcher"), "--kubeconfig", volcano.plane.kubeconfig)
    await_synced(server)
    yield server
    server.kill()


class Scene(Kubelets):
    def __init__(self, plane, server):
        super().__init__(plane)
        self.client, self.server, self.id = plane.client, server, "s" + secrets.token_hex(3)

    def node(self, name, gpus):
        add_gpu_node(self.plane, f"{self.id}-{name}", gpus, pool=self.id, name=name)
        return f"{self.id}-{name}"

    def job(self, name, pods, gpus, priority="low", queue="a", selector=None):
        selector = selector or {"pool": self.id}
        template = {"spec": gpu_pod_spec(gpus, nodeSelector=selector, priorityClassName=priority)}
        # Volcano would pick at random which of several pods stays as the minimum.
        minimum = int(pods == 1)
        task = {"name": "w", "replicas": pods, "minAvailable": minimum, "template": template}
        spec = {"minAvailable": minimum, "maxRetry": 3, "schedulerName": "volcano", "tasks": [task]}
        spec |= {"queue": queue, "priorityClassName": priority}
        body = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": f"{self.id}-{name}"}}
        self.client.post(JOBS, body | {"spec": spec})
        return f"{self.id}-{name}"

    def pod(self, name, gpus, **spec):
        body = {"metadata": {"name": f"{self.id}-{name}"}, "spec": gpu_pod_spec(gpus, **spec)}
        return self.client.post(PODS, body)["metadata"]["uid"]

    def await_pod(self, name, but=()):
        pods = f"{PODS}?fieldSelector=metadata.name={name}"
        eventually(lambda: any(pod["metadata"]["uid"] not in but for pod in self.client.get(pods)["items"]))

    def pass_cycles(self):
        """Once a second pod has been placed, a whole cycle has run on what was there before the first."""
        for _ in range(2):
            name = "probe-" + secrets.token_hex(3)
            self.pod(name, 0, schedulerName="volcano", nodeSelector={"pool": "spare"})
            self.await_running(f"{self.id}-{name}", 1)
            self.finish(f"{self.id}-{name}")

    def victims(self):
        self.pass_cycles()
        return sorted(name.removeprefix(self.id + "-") for name in self.stopped.values())

    def await_runs_blame(self, winner):
        def check():
            runs = self.server.get(f"/v1/runs?cause=Preempted&search={self.id}")["items"]
            assert {run["uid"]: [(by["kind"], by["name"]) for by in run["by"][:2]] for run in runs} == dict.fromkeys(
                self.stopped, [("Pod", f"{winner}-w-0"), ("Job", winner)]
            )

        eventually(check)

    def await_quotas(self, **gpus):
        def check():
            rows = {row["name"]: row for row in self.server.get("/v1/quotas")["items"] if row["kind"] == "Queue"}
            for name, count in gpus.items():
                own = self.client.get(f"{VOLCANO}/queues/{name}")["status"]["allocated"]
                own = {key: int(text) * (1000 if key == "cpu" else 1) for key, text in own.items() if text != "0"}
                assert (
                    nonzero(rows[name]["used"]) == nonzero(rows[name]["reported"]) == own and own.get(GPU, 0) == count
                )

        eventually(check)

    def drifts(self, query=""):
        return [
            drift["message"].replace(self.id + "-", "") for drift in self.server.get("/v1/status" + query)["drifts"]
        ]

    def metric(self, pattern):
        return int(re.search(rf"^{pattern}\S* (\d+)", self.server.raw("/metrics").decode(), re.MULTILINE)[1])

    def clear(self):
        def check():
            for path in (JOBS, GROUPS):
                self.client.delete(path, propagationPolicy="Background")
            self.client.delete(PODS, gracePeriodSeconds=0)
            return not any(self.client.get(path)["items"] for path in (JOBS, GROUPS, PODS))

        eventually(check)
        self.client.delete("/api/v1/nodes?labelSelector=pool!=spare")


@pytest.fixture
def scene(volcano, watcher):
    scene = Scene(volcano.plane, watcher)
    yield scene
    scene.clear()


class TestTheVictimsAreTheSame:
    @pytest.fixture(scope="class", autouse=True, params=["alone", "shipped", "predicate", "reckon-hangs"])
    def setting(self, request, volcano, watcher):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            hanging = SimpleNamespace(url=f"http://127.0.0.1:{silent.getsockname()[1]}")
            server = {"alone": None, "reckon-hangs": hanging}.get(request.param, watcher)
            with volcano.scheduler(volcano_settings(server, request.param == "predicate"), QUICKLY):
                yield

    @pytest.mark.parametrize("how", [{"priority": "high"}, {"queue": "b"}], ids=["preempt", "reclaim"])
    def test_when_they_stop_at_different_times(self, scene, how):
        node, other = scene.node("n", 8), f"{scene.id}-other"
        add_gpu_node(scene.plane, other, 6, pool="closed", name="other")
        scene.job("bystander", 3, 2, selector={"name": "other"})
        scene.job("low", 4, 2)
        scene.await_running(scene.id, 7)
        scene.await_quotas(a=14, b=0)
        winner = scene.job("winner", 1, 4, **how)
        first, second = scene.await_stopping(2)
        eventually(lambda: sum(row["terminating"] for row in scene.server.get(f"/v1/tasks?node={node}")["items"]) == 2)
        # Here are other victims, for a Volcano that gives up on the first ones.
        scene.client.patch(f"/api/v1/nodes/{other}", {"metadata": {"labels": {"pool": scene.id}}})
        scene.finish(first)
        scene.await_pod(first, but=scene.stopped)
        scene.pass_cycles()
        scene.finish(second)
        assert list(scene.await_running(winner, 1).values()) == [node]
        assert scene.victims() == ["low-w-2", "low-w-3"]
        scene.await_runs_blame(winner)
        scene.await_quotas(**({"a": 10, "b": 4} if "queue" in how else {"a": 14, "b": 0}))

    def test_when_a_node_selector_rules_out_the_full_nodes(self, scene):
        for name in ("x", "y"):
            scene.node(name, 4)
            scene.job(name, 2, 2, selector={"name": name})
        scene.await_running(scene.id, 4)
        for name, how in (("preemptor", {"priority": "high"}), ("reclaimer", {"queue": "b"})):
            scene.await_pod(scene.job(name, 1, 2, selector={"name": "nowhere"}, **how) + "-w-0")
        assert scene.victims() == []
        winner = scene.job("winner", 1, 2, "high", selector={"name": "y"})
        scene.await_running(winner, 1, stop_others=True)
        assert scene.victims() == ["y-w-1"]
        scene.await_runs_blame(winner)


def test_with_the_predicate_no_session_gives_reserved_room_away_or_evicts_in_vain(scene, volcano):
    node = scene.node("n", 4)
    body = json.dumps(
        {"id": scene.id, "holder": "other", "placements": [{"task": scene.pod("theirs", 2), "node": node}]}
    )
    eventually(lambda: scene.server.call("POST", "/v1/reservations", body)[0] == 201)
    with volcano.scheduler(volcano_settings(scene.server, predicate=True), QUICKLY):
        scene.client.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})
        low = scene.job("low", 4, 1)
        scene.await_pod(f"{low}-w-3")
        scene.pass_cycles()
        scene.client.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": False}})
        scene.await_running(low, 2)
        winner = scene.job("winner", 1, 3, "high")
        scene.await_pod(f"{winner}-w-0")
        assert scene.victims() == [] and len(scene.look()[0]) == 2
        assert scene.server.call("DELETE", f"/v1/reservations/{scene.id}")[0] == 200
        scene.await_running(winner, 1, stop_others=True)


def test_a_healthy_volcano_under_churn_raises_no_alarm(scene, volcano):
    for name in ("x", "y"):
        scene.node(name, 4)
    began, compared = scene.server.get("/v1/status")["seq"], scene.metric("reckon_cache_comparisons_total")
    with volcano.scheduler(volcano_settings(scene.server), QUICKLY):
        scene.job("low", 10, 1)
        # A difference must last 5 seconds, so this goes on for three times that.
        until, rounds = time.monotonic() + 15, 0
        while time.monotonic() < until or scene.metric("reckon_cache_comparisons_total") < compared + 15:
            rounds += 1
            scene.pod(f"foreign-{rounds}", 0, nodeName=f"{scene.id}-x")
            winner = scene.job(f"high-{rounds}", 1, 2, "high")
            scene.await_running(winner, 1, stop_others=True)
            scene.client.patch(f"{PODS}/{winner}-w-0/status", {"status": {"phase": "Succeeded"}})
            scene.finish(f"{scene.id}-foreign-{rounds}")
            for name in list(scene.look()[0])[-2:]:
                with suppress(ApiError):
                    scene.client.delete(f"{PODS}/{name}")
    assert scene.stopped
    logged = records(scene.server, "ADDED")
    assert not [line for line in logged if line["seq"] > began and line["object"]["kind"] == "CacheDrift"]


@pytest.mark.parametrize("predicate", [False, True], ids=["shipped", "predicate"])
def test_a_pod_whose_events_are_hidden_is_named(scene, volcano, tmp_path, predicate):
    node, proxy = scene.node("n", 1), Concealer(volcano.plane)
    kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", {"server": proxy.url}, {})
    lacks = "volcano's cache lacks the pod default/lost, which is bound to n"
    keeps = "volcano's cache keeps the pod default/ghost on n, but it does not exist"
    with volcano.scheduler(volcano_settings(scene.server, predicate), kubeconfig=kubeconfig):
        scene.pod("ghost", 0, nodeName=node)
        scene.pass_cycles()
        proxy.hidden = {f"{scene.id}-lost", f"{scene.id}-ghost"}
        scene.pod("lost", 1, nodeName=node)
        eventually(lambda: len(scene.server.get(f"/v1/tasks?node={node}")["items"]) == 2)
        scene.finish(f"{scene.id}-ghost")
        job = scene.job("next", 1, 1)
        eventually(lambda: scene.drifts() == [keeps, lacks])
        then = scene.server.get("/v1/status")["seq"]
        assert lacks in scene.server.cli("status").stdout.replace(scene.id + "-", "")
        assert scene.metric('reckon_cache_drifts{cluster="default",type="Lacks"}') == 1
        scene.await_pod(f"{job}-w-0")
        scene.pass_cycles()
        assert (f"{job}-w-0" in scene.look()[0]) is not predicate
        scene.finish(f"{scene.id}-lost")
        scene.await_running(job, 1)
    proxy.close()
    with volcano.scheduler(volcano_settings(scene.server), QUICKLY):
        eventually(lambda: scene.drifts() == [])
    assert scene.drifts(f"?at={then}") == [keeps, lacks]
    history = scene.server.cli("history", "cachedrift", f"{scene.id}-lost", "-n", "default").stdout
    assert "ADDED" in history and "DELETED" in history
