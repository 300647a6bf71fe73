"""The shipped extender settings, and a real kube-scheduler beside reservations."""

import pytest
import yaml
from certificates import make_certificate
from cluster import PODS, add_node, add_pod, await_synced
from controlplane import ControlPlane
from harness import ROOT, eventually
from scheduler_scene import GPU


def test_kube_scheduler_keeps_off_a_node_that_is_only_reserved(scene):
    node = scene.node("gpu", 4)
    reservation = scene.reserve("someone", {scene.pod("theirs", 4): node})
    scene.pod("ours", schedulerName="default-scheduler")
    scene.await_told("ours", f"reckon: {GPU} is reserved")
    assert scene.server.call("DELETE", f"/v1/reservations/{reservation}")[0] == 200
    scene.client.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {"nudge": "yes"}}})
    assert scene.await_bound("ours") == "gpu"


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_kube_scheduler_tries_a_refused_pod_again_once_the_reservation_is_released(scene, restart):
    reservation = scene.reserve("someone", {scene.pod("theirs", 4): scene.node("gpu", 4)})
    scene.pod("ours", schedulerName="default-scheduler")
    scene.await_told("ours", f"reckon: {GPU} is reserved")
    if restart:
        scene.server.stop()
        scene.server.start()
        await_synced(scene.server)
    assert scene.server.call("DELETE", f"/v1/reservations/{reservation}")[0] == 200
    assert scene.await_bound("ours") == "gpu"


@pytest.mark.parametrize(("wanted", "at_once"), [(3, True), (5, False)], ids=["more-victims", "after-the-release"])
def test_kube_scheduler_preempts_only_what_makes_room_beside_a_reservation(scene, wanted, at_once):
    """It takes the two reserved GPUs to be free, so by itself it would evict two pods too few."""
    node, names = scene.node("gpu", 6), ["p0", "p1", "p2", "p3"]
    for priority, name in enumerate([*names, "urgent"]):
        body = {"metadata": {"name": f"{scene.id}-{name}"}, "value": priority}
        scene.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", body)
    for name in names:
        scene.pod(name, nodeName=node, priorityClassName=f"{scene.id}-{name}")
    reservation = scene.reserve("someone", {scene.pod("theirs", 2): node})
    scene.pod("urgent", wanted, schedulerName="default-scheduler", priorityClassName=f"{scene.id}-urgent")

    def evicted():
        return [name for name in names if "deletionTimestamp" in scene.client.get(scene.path(name))["metadata"]]

    if not at_once:
        scene.await_told("urgent", "no candidate node for preemption")
        assert evicted() == []
        assert scene.server.call("DELETE", f"/v1/reservations/{reservation}")[0] == 200
    eventually(lambda: evicted() == names[:3])
    for name in names[:3]:
        scene.delete(name)
    assert scene.await_bound("urgent") == "gpu"
    assert "deletionTimestamp" not in scene.client.get(scene.path("p3"))["metadata"]


def test_kube_scheduler_gives_no_victims_room_to_another_pod_beside_a_reservation(scene):
    """It would count the two reserved GPUs towards its nominee's four."""
    scene.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": scene.id}, "value": 10})
    node = scene.node("gpu", 6)
    for name, gpus in (("quick", 3), ("slow", 1)):
        scene.pod(name, gpus, nodeName=node)
    scene.reserve("someone", {scene.pod("theirs", 2): node})
    scene.pod("urgent", 4, schedulerName="default-scheduler", priorityClassName=scene.id)
    for name in ("quick", "slow"):
        eventually(lambda name=name: "deletionTimestamp" in scene.client.get(scene.path(name))["metadata"])
    tasks = f"/v1/tasks?name={scene.id}-urgent"
    eventually(lambda: [row["nominatedNode"] for row in scene.server.get(tasks)["items"]] == [node])
    scene.delete("quick")
    scene.pod("replacement", 1, schedulerName="default-scheduler")
    scene.await_told("replacement", f"reckon: {GPU} is reserved")
    scene.delete("slow")
    assert scene.await_bound("urgent") == "gpu"


def test_kube_scheduler_preempts_on_a_node_where_it_saw_room_that_is_reserved(scene):
    """Its own victim is on the other node, where an eviction would be in vain."""
    scene.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": scene.id}, "value": 10})
    for name, used, reserved in (("right", 4, 4), ("wrong", 1, 3)):
        node = scene.node(name, used + reserved)
        scene.pod(name, used, nodeName=node)
        scene.reserve("someone", {scene.pod(f"theirs-{name}", reserved): node})
    scene.pod("urgent", 4, schedulerName="default-scheduler", priorityClassName=scene.id)
    eventually(lambda: "deletionTimestamp" in scene.client.get(scene.path("right"))["metadata"])
    scene.delete("right")
    assert scene.await_bound("urgent") == "right"
    assert "deletionTimestamp" not in scene.client.get(scene.path("wrong"))["metadata"]


def test_kube_scheduler_gets_in_by_its_certificate(kubernetes, serve, tmp_path):
    for name in ("reckon", "kube-scheduler"):
        make_certificate(tmp_path, name)
    (tmp_path / "tokens").write_text("cn=kube-scheduler read,reserve")
    files = {
        "token-file": "tokens",
        "tls-cert": "reckon.crt",
        "tls-key": "reckon.key",
        "tls-client-ca": "kube-scheduler.crt",
    }
    with ControlPlane() as own:
        server = serve("--kubeconfig", own.kubeconfig, *(f"--{flag}={tmp_path / name}" for flag, name in files.items()))
        tls = {"caFile": "reckon.crt", "certFile": "kube-scheduler.crt", "keyFile": "kube-scheduler.key"}
        secure = {"enableHTTPS": True, "tlsConfig": {key: str(tmp_path / name) for key, name in tls.items()}}
        own.start_scheduler({"extenders": [extender | secure for extender in shipped_extenders(server)]})
        add_gpu_node_and_pod(own)
        eventually(lambda: own.client.get(PODS + "/p")["spec"]["nodeName"] == "n1")


def shipped_extenders(server):
    text = (ROOT / "ops/kubernetes/kube-scheduler.yaml").read_text()
    return yaml.safe_load(text.replace("http://127.0.0.1:7420", server.url))["extenders"]


def add_gpu_node_and_pod(plane):
    add_node(plane, "n1")
    plane.client.patch("/api/v1/nodes/n1/status", {"status": {"capacity": {GPU: "1"}, "allocatable": {GPU: "1"}}})
    add_pod(plane, "p", containers=[{"name": "c", "image": "example.com/work", "resources": {"limits": {GPU: "1"}}}])


def test_reckons_own_pod_is_placed_while_reckon_is_down_and_gpu_pods_wait_for_it(kubernetes, serve):
    manifests = yaml.safe_load_all((ROOT / "ops/kubernetes/reckon.yaml").read_text())
    (spec,) = (each["spec"]["template"]["spec"] for each in manifests if each["kind"] == "StatefulSet")
    with ControlPlane() as own:
        server = serve("--kubeconfig", own.kubeconfig)
        server.kill()
        own.start_scheduler({"extenders": shipped_extenders(server)})
        add_gpu_node_and_pod(own)
        add_pod(own, "reckon-0", containers=spec["containers"], volumes=[*spec["volumes"], {"name": "data"}])
        eventually(lambda: own.client.get(PODS + "/reckon-0")["spec"]["nodeName"] == "n1")
        eventually(lambda: "connection refused" in own.client.get(PODS + "/p")["status"]["conditions"][0]["message"])
        assert "nodeName" not in own.client.get(PODS + "/p")["spec"]
        server.start()
        eventually(lambda: own.client.get(PODS + "/p")["spec"]["nodeName"] == "n1")
        assert '"RESERVE"' in server.cli("replay").stdout


def test_other_pods_too_keep_off_reserved_room_while_reckon_is_up(scene):
    node = scene.node("cpu", 0)
    containers = [{"name": "c", "image": "example.com/work", "resources": {"requests": {"cpu": "40"}}}]
    reservation = scene.reserve("someone", {scene.pod("theirs", containers=containers): node})
    scene.pod("ours", containers=containers, schedulerName="default-scheduler")
    scene.await_told("ours", "reckon: cpu is reserved")
    assert scene.server.call("DELETE", f"/v1/reservations/{reservation}")[0] == 200


def test_volcanos_settings_leave_out_what_did_harm():
    tiers = yaml.safe_load((ROOT / "ops/kubernetes/volcano-scheduler.yaml").read_text())["tiers"]
    first, second = ({plugin["name"]: plugin for plugin in tier["plugins"]} for tier in tiers)
    assert first["gang"]["enablePreemptable"] is second["drf"]["enablePreemptable"] is False
    assert "extender.predicateVerb" not in first["extender"]["arguments"] | second["extender"]["arguments"]
    # Alone in its tier it would permit every victim, whatever its priority.
    assert second["extender"]["enablePreemptable"] is False
