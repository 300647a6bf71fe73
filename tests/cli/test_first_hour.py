"""What a new user types, and what they are told."""

import json
import re

from harness import GPU_INCIDENT, node, reckon

GIB = 1 << 30


def event(kind, name, time, change="ADDED", version=1, metadata=None, **parts):
    identity = {"name": name, "uid": name, "resourceVersion": str(version), "creationTimestamp": "2026-03-02T09:00:00Z"}
    identity |= ({} if kind == "Node" else {"namespace": "ml"}) | (metadata or {})
    body = {"apiVersion": "batch/v1" if kind == "Job" else "v1", "kind": kind, "metadata": identity} | parts
    return json.dumps({"type": change, "time": f"2026-03-02T{time}Z", "object": body}) + "\n"


def pod(name, time, requests, phase="Running", **more):
    spec = {"nodeName": "n", "containers": [{"name": "c", "resources": {"requests": requests}}]}
    return event("Pod", name, time, spec=spec, status={"phase": phase}, **more)


def machine(time, version=1, **more):
    return event(
        "Node", "n", time, version=version, status={"allocatable": {"cpu": "64", "memory": "2Ti", "pods": "9"} | more}
    )


def column(table, title):
    header, *rows = (re.split(r"  +", line) for line in table.stdout.splitlines())
    return [row[header.index(title)] for row in rows]


def test_help_is_a_command():
    assert reckon("help").stdout == reckon("--help").stdout
    assert reckon("help", "get").stdout == reckon("get", "--help").stdout


def test_a_slip_gets_a_suggestion(server):
    for typed, meant in (
        ("gte jobs", "get"),
        ("help explian", "explain"),
        ("hist pod p", "history"),
        ("get ndoes", "nodes"),
        ("get jobs --namspace ml", "--namespace"),
    ):
        assert f'Did you mean "{meant}"?' in server.cli(*typed.split(), status=2).stderr
    assert "Did you mean" not in server.cli("frobnicate", status=2).stderr


def test_the_cluster_comes_from_the_environment_and_an_empty_one_names_the_others(server):
    where = ("--server", server.url)
    assert "no events yet. Add some" in reckon("get", "nodes", *where).stderr
    reckon("ingest", "-", *where, stdin=node("a"), env={"RECKON_CLUSTER": "prod"})
    assert column(reckon("get", "nodes", *where, env={"RECKON_CLUSTER": "prod"}), "NAME") == ["a"]
    for command, status in (
        ("get nodes", 0),
        ("get cluster", 0),
        ("usage", 0),
        ("explain node a", 1),
        ("get node a", 1),
    ):
        told = server.cli(*command.split(), status=status, env={"RECKON_CLUSTER": "prod"}).stderr
        assert "Other clusters here are prod: choose one with --cluster" in told and "seq" not in told


def test_an_empty_answer_speaks_of_times_and_of_misspelt_names(server):
    server.cli("ingest", GPU_INCIDENT)

    def told(command):
        return server.cli(*command.split(), "--timezone", "UTC").stderr

    assert told("get tasks --phase Failed -n ml --node gpu-1 --at 5") == "No tasks at 2026-03-02T09:00:40Z.\n"
    assert told("get reservations") == "No reservations now.\n"
    assert told("get nodes --at 2026-03-01") == (
        "No nodes at 2026-03-01T00:00:00Z. That is before the log's first event, at 2026-03-02T09:00:00Z.\n"
    )
    for command in ("get tasks --node gpu1", "get tasks --from 0 --node gpu1", "usage --node gpu1"):
        assert 'There is no node "gpu1" now. Did you mean "gpu-1"?' in told(command)
    for command in ("get jobs -n lm --at 5", "diff --from 1 --to 5 -n lm"):
        assert 'There is no namespace "lm" at that time. Did you mean "ml"?' in told(command)


def test_times_come_out_in_the_zone_that_they_go_in(demo):
    findings = ("get", "findings", "--from", "0", "--type", "Overcommitted")
    tokyo = {"TZ": "Asia/Tokyo"}
    (since,) = column(demo.cli(*findings, env=tokyo), "SINCE")
    assert since == "2026-12-25T19:30:06+09:00"
    assert column(demo.cli(*findings, "--timezone", "utc", env=tokyo), "SINCE") == ["2026-12-25T10:30:06Z"]
    assert "2026-12-25T10:30:06Z" in demo.cli(*findings, "-o", "csv", env=tokyo).stdout
    for point in (since, "2026-12-25 19:30:06", "19:30:06"):
        explained = demo.cli("explain", "node", "gru4-gpu-000", "--at", point, "--timezone", "Asia/Tokyo").stdout
        assert "6 too much" in explained and f"({since})" in explained
    assert re.search(r"19:30:06\.\d+\+09:00", demo.cli("history", "node", "gru4-gpu-000", env=tokyo).stdout)
    assert "no time zone" in demo.cli("status", "--timezone", "Mars/Olympus", status=2).stderr


def test_a_finding_shorter_than_a_second_is_printed_with_decimals(server):
    server.post(machine("09:00:00") + pod("p", "09:00:05.25", {"cpu": "65"}) + machine("09:00:05.5", 2, cpu="96"))
    (since,) = column(server.cli("get", "findings", "--from", "0", "--min-age", "0"), "SINCE")
    assert column(server.cli("get", "findings", "--at", since), "TYPE") == ["Overcommitted"]


def test_amounts_have_one_unit_to_a_row_and_diff_has_units(server):
    server.post(machine("09:00:00") + pod("p", "09:00:05", {"cpu": "12500m", "memory": "1536Mi"}))
    rows = [line.split() for line in server.cli("get", "cluster", "--no-headers").stdout.splitlines()]
    assert rows[:2] == [["cpu", "64", "12.5", "0", "51.5", "0"], ["memory", "2048Gi", "1.5Gi", "0", "2046.5Gi", "0"]]
    changes = server.cli("diff", "--from", "1").stdout
    assert "requested.memory: <none> -> 1536Mi" in changes and "free.cpu: 64 -> 51500m" in changes
    assert "1536Mi" in column(server.cli("diff", "--from", "1", "-o", "wide"), "TO")
    assert str(3 * GIB // 2) in server.cli("diff", "--from", "1", "-o", "csv").stdout
    assert column(server.cli("get", "tasks", "--at", "2026-03-02T19:37:00Z"), "AGE") == ["10h37m"]


def test_jobs_show_their_gpus_and_two_numbers_in_a_cell_have_a_legend(demo):
    jobs = demo.cli("get", "jobs", "t5-pretrain-725", "--at", "621")
    (row,) = demo.get("/v1/jobs?name=t5-pretrain-725&kind=Job&at=621")["items"]
    assert f"{row['milliGpus'] // 1000}/{row['demand']['nvidia.com/gpu']}" in column(jobs, "GPU")
    legend = "CPU, MEMORY, GPU: requested by pods that have a node / needed to run.\n"
    assert demo.cli("get", "queues", "--at", "621").stderr == legend
    assert demo.cli("get", "queues", "--at", "621", "-o", "csv").stderr == ""


def test_each_status_that_is_printed_is_a_phase_to_ask_for(server):
    owner = {
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "j", "uid": "j", "controller": True}]
    }
    leaving = {"deletionTimestamp": "2026-03-02T09:09:00Z"}
    server.post(
        event("Job", "j", "09:00:00")
        + event("Job", "dropped", "09:00:00")
        + pod("stays", "09:00:01", {}, "Succeeded", metadata=owner)
        + pod("leaves", "09:00:01", {}, metadata=owner | leaving)
        + pod("cut", "09:00:01", {}, metadata=owner)
        + pod("cut", "09:00:02", {}, metadata=owner, change="DELETED", version=2)
        + event("Job", "dropped", "09:00:03", "DELETED", 2)
    )
    assert column(server.cli("get", "tasks", "--job", "j"), "STATUS") == [
        "Interrupted,Deleted",
        "Terminating",
        "Succeeded",
    ]
    for phase, name in (("Deleted", "cut"), ("Interrupted", "cut"), ("Terminating", "leaves")):
        assert column(server.cli("get", "tasks", "--job", "j", "--phase", phase), "NAME") == [name]
    assert column(server.cli("get", "tasks", "--phase", "deleted"), "NAME") == ["cut"]
    for period in ((), ("--from", "0")):
        assert column(server.cli("get", "jobs", "--phase", "Deleted", *period), "NAME") == ["dropped"]
    assert server.call("GET", "/v1/usage?phase=Deleted")[0] == server.call("GET", "/v1/tasks?phase=Deleted")[0] == 400


def test_a_resource_that_no_node_lists_is_not_short(server):
    requests = {"nvidia.com/gpumem": "3000", "nvidia.com/gpu": "1"}
    server.post(machine("09:00:00", **{"nvidia.com/gpu": "0"}) + pod("p", "09:00:05", requests))
    for room in (server.get("/v1/nodes")["items"][0], server.get("/v1/cluster")):
        assert room["requested"]["nvidia.com/gpumem"] == 3000
        assert room["free"] == {"cpu": 64000, "memory": 2048 * GIB, "pods": 8, "nvidia.com/gpu": -1}
