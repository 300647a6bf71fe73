"""Audit logs of a real API server, held against what reckon saw while it watched that server."""

import gzip
import json
import random
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from audited import PASSWORD, SECRET, Incident, audited_plane
from cluster import await_synced, now
from exports import AUDIT_FORMS, lines
from harness import Server, eventually

WRITES = ["create", "update", "patch", "delete", "deletecollection"]


def core(*resources):
    return [{"group": "", "resources": list(resources)}]


POLICIES = {
    "RequestResponse": [{"level": "RequestResponse"}],
    "Request": [{"level": "Request", "omitStages": ["RequestReceived"]}],
    "Metadata": [{"level": "Metadata"}],
    # In the manner of the cloud providers.
    "mixed": [
        {"level": "None", "resources": core("events")},
        {"level": "Metadata", "resources": core("secrets", "configmaps", "serviceaccounts/token")},
        {"level": "Request", "resources": core("pods/status", "nodes/status")},
        {"level": "Request", "verbs": ["deletecollection"]},
        {"level": "RequestResponse", "verbs": WRITES},
    ],
}
TASK_FIELDS = ("name", "phase", "node", "requests", "terminating", "nominatedNode", "jobs")
NODE_FIELDS = ("name", "ready", "unschedulable", "allocatable", "requested", "labels")


def picture(server, cluster, at="now"):
    def rows(view, fields):
        items = server.get(f"/v1/{view}?cluster={cluster}&at={at}")["items"]
        return [{field: row[field] for field in fields} for row in items]

    return rows("tasks", TASK_FIELDS), rows("nodes", NODE_FIELDS), rows("jobs", ("name", "uid", "phase"))


def runs(server, cluster):
    return {run["name"]: run for run in server.get(f"/v1/runs?cluster={cluster}")["items"]}


@dataclass
class Recording:
    log: Path
    events: list
    pictures: dict  # By quiet moment.
    runs: dict
    token: str


def record(folder, rules):
    with audited_plane(folder / "audit.log", rules) as plane:
        watcher = Server(folder / "watcher", "--kubeconfig", plane.kubeconfig)
        try:
            await_synced(watcher)
            incident, pictures = Incident(plane), {}

            def versions(get):
                paths = ("/api/v1/pods", "/api/v1/nodes", "/apis/batch/v1/jobs")
                return {item["metadata"]["resourceVersion"] for path in paths for item in get(path)["items"]}

            def quiet_moment():
                seen, moment = picture(watcher, "default"), now()
                assert versions(plane.client.get) == versions(lambda path: watcher.get("/kube/default/now" + path))
                assert seen == picture(watcher, "default")
                pictures[moment] = seen

            for step in incident.steps():
                step()
                eventually(quiet_moment)
            # The server may answer a request before it logs it.
            last = '"stage":"ResponseComplete","requestURI":"/api/v1/nodes/n2","verb":"delete"'
            eventually(lambda: last in (folder / "audit.log").read_text())
            watched_runs = runs(watcher, "default")
        finally:
            watcher.kill()
    events = [json.loads(line) for line in (folder / "audit.log").read_text().split("\n")[:-1]]
    (folder / "audit.log").write_text(lines(events))
    return Recording(folder / "audit.log", events, pictures, watched_runs, incident.token)


@pytest.fixture(scope="module")
def recorded(kubernetes, tmp_path_factory):
    recordings = {}

    def get(policy):
        if policy not in recordings:
            recordings[policy] = record(tmp_path_factory.mktemp(policy), POLICIES[policy])
        return recordings[policy]

    return get


def assert_same_as_watched(server, cluster, recording):
    for moment, watched in recording.pictures.items():
        assert picture(server, cluster, moment) == watched, moment


def ending(run):
    return run["cause"], run["node"], [reference["name"] for reference in run["by"]]


@pytest.mark.parametrize("policy", ["RequestResponse", "mixed", "Request"])
def test_the_log_gives_what_the_watch_gave(recorded, server, policy):
    recording = recorded(policy)
    done = server.cli("ingest", recording.log)
    assert " 0 late" in done.stdout and "dry runs: 7" in done.stderr
    assert_same_as_watched(server, "default", recording)
    rebuilt = runs(server, "default")
    assert {name: ending(run) for name, run in rebuilt.items()} == {
        name: ending(run) for name, run in recording.runs.items()
    }
    assert ending(rebuilt["victim"]) == ("Preempted", "n1", ["urgent"])
    assert ending(rebuilt["drained"]) == ("Drained", "n2", ["n2"])
    assert rebuilt["urgent"]["priority"] == 1000

    assert rebuilt["victim"]["user"] == "system:kube-scheduler" and rebuilt["urgent"]["user"] is None
    assert "was deleted by alice (impersonated by admin)" in server.cli("explain", "pod", "deleted").stdout
    assert "at the request of system:kube-scheduler" in server.cli("explain", "pod", "victim").stdout
    history = server.cli("history", "pod", "drained").stdout
    assert "create binding by system:kube-scheduler" in history and "create eviction by admin" in history
    assert "reckonAudit" not in history and "USER" in server.cli("history", "node", "n2", "-o", "csv").stdout

    status = server.get("/v1/status")
    assert ("Pod" in status["gaps"]) == ("blind to" in done.stderr) == (policy == "Request")
    assert server.cli("ingest", recording.log).stdout.startswith("0 accepted")
    assert server.get("/v1/status")["digest"] == status["digest"]

    stored = server.cli("replay").stdout
    assert SECRET not in stored and PASSWORD not in stored and recording.token not in stored
    assert (SECRET in recording.log.read_text()) == (policy != "mixed")
    server.cli("ingest", "-", "--cluster", "copy", stdin=stored)
    assert runs(server, "copy") == rebuilt


def test_a_log_without_bodies_says_who_did_what_and_that_it_is_blind(recorded, server):
    recording = recorded("Metadata")
    warnings = server.cli("ingest", recording.log).stderr
    assert all(word in warnings for word in ("blind to", "Pod", "Node", "Job.batch", "without their bodies"))
    for moment in recording.pictures:
        reply = server.get(f"/v1/tasks?at={moment}")
        assert not reply["synced"] and {"Pod", "Node"} <= set(reply["gaps"])
        assert {(row["phase"], row["node"]) for row in reply["items"]} == {("Unknown", None)}
    assert "Pod" in server.cli("get", "nodes").stderr
    assert "was deleted by alice" in server.cli("explain", "pod", "deleted").stdout
    assert "create eviction by admin" in server.cli("history", "pod", "drained").stdout
    assert [cause["code"] for cause in server.get("/v1/explain?kind=pod&name=urgent")["causes"]] == ["Unknown"]
    assert "urgent" in server.names("/v1/tasks") and not {"dry", "invalid", "victim", "held"} & set(
        server.names("/v1/tasks")
    )


def test_only_the_kind_without_bodies_is_blind_and_only_until_it_is_seen_whole(recorded, server):
    recording = recorded("RequestResponse")

    def thinned(event):
        is_cordon = event["verb"] == "patch" and "unschedulable" in json.dumps(event.get("requestObject"))
        hidden = event.get("objectRef", {}).get("resource") == "nodes" and (is_cordon or event["verb"] not in WRITES)
        return {key: value for key, value in event.items() if not (hidden and key.endswith("Object"))}

    assert "blind to Node:" in server.cli("ingest", "-", stdin=lines(map(thinned, recording.events))).stderr
    gaps = [server.get(f"/v1/nodes?at={moment}")["gaps"] for moment in recording.pictures]
    assert gaps == [[], [], [], ["Node"], ["Node"], ["Node"], []]


@pytest.mark.parametrize("policy", ["mixed", "Request"])
def test_order_repeats_and_rotation_make_no_difference(recorded, server, tmp_path, policy):
    recording = recorded(policy)
    server.cli("ingest", recording.log)
    shuffled = recording.events + recording.events[::3]
    random.Random(1).shuffle(shuffled)
    (tmp_path / "logs").mkdir()
    for part in range(3):
        (tmp_path / "logs" / f"audit-{part}.log.gz").write_bytes(gzip.compress(lines(shuffled[part::3]).encode()))
    server.cli("ingest", tmp_path / "logs", "--cluster", "shuffled")
    assert server.cli("replay", "--cluster", "shuffled").stdout == server.cli("replay").stdout


def test_a_log_goes_on_from_what_the_store_has(recorded, server):
    recording = recorded("mixed")
    cut = next(iter(recording.pictures))
    earlier = [event for event in recording.events if event["requestReceivedTimestamp"] < cut]
    later = lines(event for event in recording.events if event["requestReceivedTimestamp"] >= cut)
    server.cli("ingest", "-", stdin=lines(earlier))
    assert "blind" not in server.cli("ingest", "-", stdin=later).stderr
    assert_same_as_watched(server, "default", recording)
    assert server.cli("ingest", "-", stdin=later).stdout.startswith("0 accepted")

    assert "from before the log" in server.cli("ingest", "-", "--cluster", "alone", stdin=later).stderr
    assert server.get("/v1/tasks?cluster=alone")["gaps"] == ["Node", "Pod"]


@pytest.mark.parametrize("form", AUDIT_FORMS)
def test_the_providers_exports_give_the_same(recorded, server, form):
    recording = recorded("mixed")
    kinds = ("pods", "nodes", "jobs", "priorityclasses")
    events = [event for event in recording.events if event.get("objectRef", {}).get("resource") in kinds]
    warnings = server.cli("ingest", "-", stdin=AUDIT_FORMS[form](events)).stderr
    if form.startswith("gke"):
        # Cloud Logging has no URL, so nothing says which pods a deletecollection took.
        moments = list(recording.pictures)
        swept = server.get(f"/v1/tasks?at={moments[4]}")
        assert "which selector" in warnings and swept["gaps"] == ["Pod"]
        assert not next(row for row in swept["items"] if row["name"] == "urgent")["terminating"]
        recording = replace(recording, pictures={moment: recording.pictures[moment] for moment in moments[:4]})
    assert_same_as_watched(server, "default", recording)
    assert runs(server, "default")["victim"]["user"] == "system:kube-scheduler"
    assert "@type" not in server.cli("replay").stdout
