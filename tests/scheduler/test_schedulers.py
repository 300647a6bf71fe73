"""The founding incidents, played live against schedulers that read the views. Each test has nodes of its own."""

import json
import random
import subprocess
import time
from collections import Counter

import pytest
from cluster import await_synced, direct, write_kubeconfig
from controlplane import ApiError
from harness import RECKON, eventually, reckon
from scheduler_scene import GPU, GROUPS, JOBS, TFJOBS, WRAPPERS
from webhook import denying_webhook


@pytest.mark.parametrize("stock", [False, True], ids=["reckon", "kube-scheduler"])
def test_a_reboot_does_not_give_the_taken_gpu_away(scene, stock):
    name = {"schedulerName": "default-scheduler"} if stock else {}
    if not stock:
        scene.schedule()
    node = scene.node("gpu", 4)
    scene.pod("notebook", 3, **name)
    scene.await_bound("notebook")
    scene.client.patch(f"/api/v1/nodes/{node}/status", {"status": {"allocatable": {GPU: "0"}}})
    scene.pod("train", nodeName=node)
    eventually(lambda: scene.server.names("/v1/findings?type=Overcommitted") == [node])
    scene.client.patch(f"/api/v1/nodes/{node}/status", {"status": {"allocatable": {GPU: "4"}}})
    scene.client.patch(scene.path("train") + "/status", {"status": {"phase": "Running"}})
    scene.pod("other", **name)
    scene.await_told("other", GPU)
    scene.succeed("train")
    assert scene.await_bound("other") == "gpu"
    holders = [
        json.loads(line)["object"]["holder"]
        for line in scene.server.cli("replay").stdout.splitlines()
        if '"RESERVE"' in line and node in line
    ]
    assert holders == 2 * ["kube-scheduler" if stock else f"schedule:{scene.id}"]


def test_racing_schedulers_that_are_killed_overcommit_nothing_and_finish_every_gang(scene):
    chance, size = random.Random(5), 4
    for number in range(6):
        scene.node(f"n{number}", 8)
    first_seq = scene.server.get("/v1/status")["seq"]
    scene.schedule()
    victim = scene.schedule()

    def bound_by_gang():
        pods = scene.client.get(f"/api/v1/namespaces/default/pods?labelSelector=race={scene.id}")["items"]
        pods = [pod for pod in pods if "nodeName" in pod["spec"]]
        assert max(Counter(pod["spec"]["nodeName"] for pod in pods).values(), default=0) <= 4
        return Counter(pod["metadata"]["name"].split("-")[1] for pod in pods)

    for wave in range(4):
        for gang in (f"g{wave}x{number}" for number in range(9 if wave == 0 else 3)):
            for member in range(size):
                scene.pod(f"{gang}-{member}", 2, gang, {"labels": {"race": scene.id}})
            scene.group(gang, size)
        for gang in list(bound_by_gang())[: 3 if wave else 0]:
            for member in range(size):
                scene.delete(f"{gang}-{member}")
            time.sleep(chance.random() * 0.05)
            victim.kill()
            victim = scene.schedule()
            time.sleep(chance.random() * 0.1)
        eventually(lambda: list(bound_by_gang().values()) == 6 * [size])
    eventually(
        lambda: f"schedule:{scene.id}" not in [row["holder"] for row in scene.server.get("/v1/reservations")["items"]]
    )
    for seq in range(first_seq, scene.server.get("/v1/status")["seq"] + 1):
        nodes = scene.server.get(f"/v1/nodes?at={seq}&labelSelector=scene={scene.id}")["items"]
        assert all(row["free"].get(GPU, 0) >= 0 for row in nodes), seq


def test_a_restart_finishes_a_reservation_or_releases_it(scene):
    good, bad = scene.node("good", 2), scene.node("bad", 2)
    holder = f"schedule:{scene.id}"
    for gang, node in (("half", good), ("doomed", bad)):
        scene.group(gang, 2)
        scene.reserve(
            holder,
            {
                scene.pod(f"{gang}-{member}", 1, gang, nodeSelector={"name": node.split("-")[1]}): node
                for member in range(2)
            },
        )
    binding = {"metadata": {"name": f"{scene.id}-half-0"}, "target": {"name": good}}
    scene.client.post(scene.path("half-0") + "/binding", binding)
    scene.client.patch(f"/api/v1/nodes/{bad}", {"spec": {"unschedulable": True}})
    eventually(lambda: scene.server.get(f"/v1/nodes?name={bad}")["items"][0]["unschedulable"])
    scene.group("mended", 2)
    spare = scene.node("spare", 3)
    selector = {"nodeSelector": {"name": "spare"}}
    scene.reserve(holder, {scene.pod(f"mended-{member}", 1, "mended", **selector): spare for member in range(2)})
    scene.delete("mended-0")
    scene.pod("mended-2", 1, "mended", **selector)
    eventually(lambda: scene.server.names(f"/v1/tasks?name={scene.id}-mended-2") != [])
    scene.schedule()
    assert scene.await_bound("half-1") == "good"
    assert [scene.await_bound(f"mended-{member}") for member in (1, 2)] == 2 * ["spare"]
    scene.await_told("doomed-0", "1 is cordoned")
    assert not scene.server.get(f"/v1/reservations?holder={holder}")["items"]


def test_a_pod_whose_binding_fails_holds_up_no_other(scene):
    hook = {"name": "down.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    hook["clientConfig"] = {"url": f"https://127.0.0.1:{scene.server.port}/"}
    hook["rules"] = [
        {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/binding"]}
    ]
    hook["matchConditions"] = [{"name": "cursed", "expression": f"request.name.startsWith('{scene.id}-cursed')"}]
    hook["timeoutSeconds"] = 1
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    scene.client.post(hooks, {"metadata": {"name": scene.id}, "webhooks": [hook]})
    node = scene.node("n", 4)
    scene.group("gang", 2)
    for name, group in (("cursed", None), ("cursed-member", "gang"), ("member", "gang")):
        scene.pod(name, group=group)

    def refused():
        binding = {"metadata": {"name": f"{scene.id}-cursed"}, "target": {"name": node}}
        try:
            scene.client.post(scene.path("cursed") + "/binding?dryRun=All", binding)
        except ApiError as error:
            return error.status == 500
        return False

    eventually(refused)
    scene.schedule()
    scene.await_told("member", "failed calling webhook")
    scene.pod("later")
    assert scene.await_bound("later") == "n"
    scene.client.delete(f"{hooks}/{scene.id}")
    scene.delete("cursed")


@pytest.mark.parametrize("size", [1, 2], ids=["pod", "gang"])
def test_a_binding_that_keeps_getting_409_gives_up_its_room(scene, size):
    """The feed never shows why, as it would for a pod that someone else has bound."""
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/binding"]}
    hook = {"name": "conflict.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule]}
    hook["matchConditions"] = [{"name": "stuck", "expression": f"request.name == '{scene.id}-stuck-0'"}]
    node = scene.node("n", size)
    scene.group("stuck", size)
    for member in range(size):
        scene.pod(f"stuck-{member}", group="stuck")

    def conflicts():
        binding = {"metadata": {"name": f"{scene.id}-stuck-0"}, "target": {"name": node}}
        try:
            scene.client.post(scene.path("stuck-0") + "/binding?dryRun=All", binding)
        except ApiError as error:
            return error.status == 409
        return False

    with denying_webhook(scene.plane.dir, 409, "somebody objects") as hook["clientConfig"]:
        scene.client.post(hooks, {"metadata": {"name": scene.id}, "webhooks": [hook]})
        eventually(conflicts)
        scene.pod("waiter", size)  # Within one second of creation, the queue goes by name.
        scene.schedule()
        assert scene.await_bound("waiter") == "n"
        scene.await_told("stuck-0", "somebody objects")
        scene.client.delete(f"{hooks}/{scene.id}")


@pytest.mark.parametrize("ground", ["priority", "patience"])
def test_small_pods_do_not_pass_a_large_one_on_the_node_that_it_needs(scene, ground):
    for name, taken in (("a", 1), ("b", 3)):
        scene.pod(f"on-{name}", taken, nodeName=scene.node(name, 4))
    urgent = {"metadata": {"name": scene.id}, "value": 1000 if ground == "priority" else 0}
    scene.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    scene.pod("large", 4, priorityClassName=scene.id)
    scene.schedule(*(["--patience", "2s"] if ground == "patience" else []))
    if ground == "patience":
        scene.await_told("large", "room is held for it on")
    for number in range(3):
        scene.pod(f"small-{number}")
    assert scene.await_bound("small-0") == "b"
    scene.await_told("small-2", "held for waiting Pod large")
    scene.succeed("on-a")
    scene.succeed("on-b")
    assert scene.await_bound("large") == "a"
    assert scene.await_bound("small-2") == "b"


def test_a_reservation_that_reckon_keeps_refusing_holds_up_no_other(scene):
    """The id follows from the placements, so another holder can be using it."""
    node, spare = scene.node("n", 2), scene.node("spare", 1)
    here = {"nodeSelector": {"scene": scene.id, "name": "n"}}
    taken = scene.reserve(f"schedule:{scene.id}", {scene.pod("a-refused", **here): node})
    assert scene.server.call("DELETE", f"/v1/reservations/{taken}")[0] == 200
    placements = [{"task": scene.pod("squatter", schedulerName="nobody"), "node": spare}]
    body = json.dumps({"id": taken, "holder": "someone", "placements": placements})
    eventually(lambda: scene.server.call("POST", "/v1/reservations", body)[0] == 201)
    scene.pod("b-beside", **here)
    scene.pod("c-instead", **here)
    scene.schedule()
    assert [scene.await_bound(name) for name in ("b-beside", "c-instead")] == ["n", "n"]
    assert not scene.node_of("a-refused")
    assert scene.server.call("DELETE", f"/v1/reservations/{taken}")[0] == 200


def test_a_bound_claim_ties_a_pod_and_an_unevaluated_constraint_holds_it(scene):
    scene.node("a", 1)
    scene.node("b", 1)
    terms = [{"matchExpressions": [{"key": "name", "operator": "In", "values": ["b"]}]}]
    modes = {"accessModes": ["ReadWriteOnce"]}
    volume = modes | {"capacity": {"storage": "1Gi"}, "local": {"path": "/data"}}
    volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    scene.client.post("/api/v1/persistentvolumes", {"metadata": {"name": scene.id}, "spec": volume})
    claims = "/api/v1/namespaces/default/persistentvolumeclaims"
    claim = modes | {"volumeName": scene.id, "resources": {"requests": {"storage": "1Gi"}}}
    scene.client.post(claims, {"metadata": {"name": scene.id}, "spec": claim})
    scene.pod("stateful", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": scene.id}}])
    scene.pod(
        "disk",
        volumes=[{"name": "v", "iscsi": {"targetPortal": "192.0.2.1", "iqn": "iqn.2026-01.com.example:d", "lun": 0}}],
    )
    scene.schedule()
    scene.await_told("stateful", "is not bound")
    scene.await_told("disk", "inlineDisks, which reckon does not evaluate")
    scene.client.patch(f"{claims}/{scene.id}/status", {"status": {"phase": "Bound"}})
    assert scene.await_bound("stateful") == "b"


def test_a_pod_with_a_host_port_keeps_off_the_node_of_a_pod_that_the_feed_had_left_out(scene):
    first = scene.node("a", 1)
    scene.node("b", 1)
    listens = [{"name": "c", "image": "i", "ports": [{"containerPort": 80, "hostPort": 80}]}]
    scene.pod("old", containers=listens, nodeName=first)
    scene.pod("plain")
    scene.schedule()
    scene.await_bound("plain")
    scene.pod("second", containers=listens)
    assert scene.await_bound("second") == "b"
    scene.pod("third", containers=listens)
    scene.await_told("third", "2 are using its host port")


def test_the_pod_of_a_group_that_is_made_again_is_placed(scene):
    scene.node("n", 1)
    scene.schedule()
    scene.group("serve", 1)
    scene.pod("a", group="serve")
    scene.await_bound("a")
    scene.succeed("a")
    scene.delete("a")
    scene.client.delete(f"{GROUPS}/{scene.id}-serve")
    eventually(lambda: not scene.server.names(f"/v1/jobs?name={scene.id}-serve"))
    scene.pod("b", group="serve")
    scene.await_told("b", "PodGroup serve, which does not exist yet")
    before = scene.server.get("/v1/status")["seq"]
    scene.group("serve", 1)
    assert scene.await_bound("b") == "n"
    then = scene.server.cli("schedule", "--dry-run", "--at", before, "--scheduler-name", scene.id).stdout
    assert f"{scene.id}-b" in then and "does not exist yet" in then


def test_a_finished_appwrapper_and_tfjob_get_no_new_placement(scene):
    scene.node("n", 4)
    scene.schedule()
    wrapper = scene.make(WRAPPERS, "AppWrapper", "sleep", {"schedulingSpec": {"minAvailable": 1}})
    label = {"appwrapper.mcad.ibm.com": wrapper[0]["name"]}
    tfjob = scene.make(TFJOBS, "TFJob", "simple", {"tfReplicaSpecs": {"Master": {"replicas": 1}}})
    master = {"labels": {"training.kubeflow.org/replica-type": "master"}, "ownerReferences": tfjob}
    scene.pod("first", metadata={"labels": label, "ownerReferences": scene.job("first", ownerReferences=wrapper)})
    scene.pod("master", metadata=master)
    for name in ("first", "master"):
        scene.await_bound(name)
        scene.succeed(name)
        scene.delete(name)
    scene.client.delete(f"{JOBS}/{scene.id}-first", propagationPolicy="Background")
    eventually(lambda: not scene.server.names(f"/v1/tasks?name={scene.id}-master"))
    scene.pod("again", metadata={"labels": label, "ownerReferences": scene.job("again", ownerReferences=wrapper)})
    scene.pod("new-master", metadata=master)
    scene.await_told("again", "its AppWrapper sleep has already run to its end")
    scene.await_told("new-master", "its TFJob simple has succeeded")


def test_only_the_removed_goals_pods_are_reaped(scene):
    goals = [{"id": "radar-id", "job_id": "1936", "name": "radar"}, {"id": "cam-id", "job_id": "36", "name": "cam"}]
    maps, name = "/api/v1/namespaces/ses/configmaps", "waggle-plugin-scheduler-goals"
    scene.client.post(maps, {"metadata": {"name": name}, "data": {"goals": json.dumps(goals)}})
    task = {"sagecontinuum.org/plugin-task": f"{scene.id}-scan"}
    scene.pod("scan-1936", metadata={"labels": task}, namespace="ses")
    scene.pod("calibrate", metadata={"labels": {"sagecontinuum.org/plugin-goal-id": "radar-id"}}, namespace="ses")
    scene.pod("scan-36", metadata={"labels": task}, namespace="ses")
    scene.pod("scan-7", metadata={"labels": task})
    scene.client.patch(f"{maps}/{name}", {"data": {"goals": json.dumps(goals[1:])}})
    eventually(lambda: len(scene.server.names("/v1/findings?type=OrphanedTask&minAge=1s")) == 2)
    assert scene.reap("--dry-run").count("would delete") == 2
    assert scene.reap().splitlines() == [
        "deleted ses/calibrate: its Goal radar-id is gone",
        "deleted ses/scan-1936: its Goal 1936 is gone",
    ]
    left = scene.client.get("/api/v1/pods?labelSelector=sagecontinuum.org/plugin-task")["items"]
    assert [pod["metadata"]["name"] for pod in left] == [f"{scene.id}-scan-7", f"{scene.id}-scan-36"]


def test_reap_believes_the_api_server_over_views_that_lag(scene, serve):
    owners = {name: scene.job(name) for name in ("gone", "orphaning", "alive")}
    for name, owner in owners.items():
        scene.pod(name, metadata={"ownerReferences": owner})
    scene.server = serve()
    stale = [scene.client.get(scene.path(name)) for name in owners]
    stale += [{"type": "DELETED", "object": scene.client.get(f"{JOBS}/{scene.id}-{name}")} for name in owners]
    scene.server.post("\n".join(map(json.dumps, stale)))
    scene.client.patch(scene.path("orphaning"), {"metadata": {"ownerReferences": None}})
    for name in ("gone", "orphaning"):
        scene.client.delete(f"{JOBS}/{scene.id}-{name}", propagationPolicy="Background")
    assert scene.reap(grace="1h") == ""
    eventually(lambda: len(scene.server.names("/v1/findings?type=OrphanedTask&minAge=1s")) == 3)
    assert scene.reap().splitlines() == [
        "kept default/alive: its Job alive exists",
        "deleted default/gone: its Job gone is gone",
        "kept default/orphaning: it no longer names its Job orphaning",
    ]
    with pytest.raises(ApiError):
        scene.node_of("gone")


def test_nothing_is_placed_while_the_views_are_not_synced(scene, serve, plane, tmp_path):
    scene.node("n", 1)
    scene.pod("p")
    scene.server = serve("--kubeconfig", plane.kubeconfig)
    await_synced(scene.server)
    scene.server.stop()
    scene.server.flags = ("--kubeconfig", write_kubeconfig(tmp_path / "bad", direct(plane), {"token": "wrong"}))
    scene.server.start()
    command = [RECKON, "schedule", "--server", scene.server.url, "--kubeconfig", plane.kubeconfig]
    scheduler = scene.spawn([*command, "--scheduler-name", scene.id], stderr=subprocess.PIPE, text=True)
    assert "not synced" in scheduler.stderr.readline()
    assert not scene.node_of("p")
    assert "not synced" in reckon("reap", *command[2:], status=1).stderr
    scene.server.stop()
    scene.server.flags = ("--kubeconfig", plane.kubeconfig)
    scene.server.start()
    assert scene.await_bound("p") == "n"
