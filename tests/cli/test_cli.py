import json
import os
import pty
import re
import shlex
import subprocess
import time

import pytest
from harness import GPU_INCIDENT, RECKON, SAMPLES, eventually, node, reckon


@pytest.fixture(params=["--server", "--data"])
def where(request, serve, tmp_path):
    return [request.param, serve().url if request.param == "--server" else tmp_path / "store"]


def cells(table):
    return [line.split() for line in table.stdout.splitlines()]


def test_get_prints_tables_like_kubectls(where):
    assert reckon("ingest", GPU_INCIDENT, *where).stdout == "12 accepted, 0 duplicates, 0 late; the log is at seq 12\n"
    assert reckon("get", "nodes", "--at", "5", *where).stdout == (
        "NAME    STATUS   CPU     MEMORY        GPU   PODS    AGE\n"
        "gpu-1   Ready    36/64   200Gi/512Gi   4/0   2/110   40s\n"
    )
    for view in ("cluster", "nodes", "pods", "jobs", "queues", "findings"):
        assert len(cells(reckon("get", view, "-o", "wide", *where, "--at", "9"))) >= 2, view
    assert "exists: true" in reckon("get", "node", "gpu-1", "-o", "yaml", *where).stdout
    assert "is named" in reckon("get", "node", "gpu-2", *where, status=1).stderr
    assert "agree with a fresh fold" in reckon("verify", *where).stdout
    digest = json.loads(reckon("status", "-o", "json", *where).stdout)["digest"]
    assert digest in reckon("rebuild", *where).stdout
    assert digest in reckon("status", *where).stdout


def test_json_output_is_the_http_reply(server):
    server.cli("ingest", GPU_INCIDENT)
    printed = reckon("get", "tasks", "-n", "ml", "-o", "json", env={"RECKON_SERVER": server.url}).stdout
    assert json.loads(printed) == server.get("/v1/tasks?namespace=ml")


def test_a_time_without_a_zone_is_local(where):
    reckon("ingest", GPU_INCIDENT, *where)
    for point, seq in (("2026-03-02T18:00:40", 5), ("2026-03-02 18:01", 7), ("-90s", 12)):
        status = reckon("status", "-o", "json", "--at", point, *where, env={"TZ": "Asia/Tokyo"})
        assert json.loads(status.stdout)["seq"] == seq


def test_files_are_merged_by_time(where, tmp_path):
    lines = GPU_INCIDENT.read_text().splitlines(keepends=True)
    (tmp_path / "odd").write_text("".join(lines[1::2]))
    merged = reckon("ingest", tmp_path / "odd", "-", *where, stdin="".join(lines[::2]))
    assert "12 accepted, 0 duplicates, 0 late" in merged.stdout


def test_an_authoritative_list_removes_what_it_lacks(where):
    forms = SAMPLES / "forms"
    reckon("ingest", forms / "kubectl-list.yaml", *where)
    reckon("ingest", forms / "kubectl-list-after.json", "--authoritative", "-n", "demo", *where)
    listed = json.loads((forms / "kubectl-list-after.json").read_text())["items"]
    assert [row[1] for row in cells(reckon("get", "tasks", *where))[1:]] == [
        item["metadata"]["name"] for item in listed if item["kind"] == "Pod"
    ]


def test_bad_input_names_the_file_and_line_and_keeps_the_rest(where, tmp_path):
    path = tmp_path / "cut.jsonl"
    path.write_text(node("a") + node("b") + node("c")[:40])
    error = reckon("ingest", path, *where, status=1).stderr
    assert f"{path}, line 3: the JSON value that starts here is cut off" in error
    assert "2 accepted" in error
    path.write_text(node("a") + node("b") + node("c"))
    assert "1 accepted, 2 duplicates" in reckon("ingest", path, *where).stdout
    assert "stdin, line 1: this is a table" in reckon("ingest", "-", *where, stdin="NAME  READY\n", status=1).stderr


def test_a_watch_that_ends_in_an_error_fails_unless_a_list_follows(where):
    error = (SAMPLES / "forms" / "raw-watch-410.jsonl").read_text()
    assert "line 1: the watch failed" in reckon("ingest", "-", *where, stdin=error, status=1).stderr

    def listed(kind):
        items = {"apiVersion": "v1", "kind": kind, "metadata": {"resourceVersion": "9"}, "items": []}
        return json.dumps({"type": "LIST", "object": items})

    broken = node("a") + error + node("b")
    assert "of Node may be missing" in reckon("ingest", "-", *where, stdin=broken + listed("PodList"), status=1).stderr
    assert [row[0] for row in cells(reckon("get", "nodes", *where))[1:]] == ["a", "b"]
    assert '"watched":["Node"]' in reckon("replay", *where).stdout
    reckon("ingest", "-", *where, stdin=broken + listed("NodeList"))


def test_history_is_not_loaded_after_today_by_accident(where):
    reckon("ingest", "-", *where, stdin=node("today"))
    refusal = reckon("ingest", GPU_INCIDENT, "-", *where, stdin=node("after"), status=1).stderr
    assert "--cluster" in refusal and "--allow-late" in refusal
    assert len(reckon("replay", *where).stdout.splitlines()) == 1
    assert "12 late" in reckon("ingest", GPU_INCIDENT, "--allow-late", *where).stdout
    assert "12 duplicates" in reckon("ingest", GPU_INCIDENT, *where).stdout


def test_a_copy_that_broke_off_can_be_sent_again(where, tmp_path):
    reckon("ingest", GPU_INCIDENT, "-", "--data", tmp_path / "old", stdin=node("today") + node("later"))
    history = reckon("replay", "--data", tmp_path / "old").stdout
    reckon("ingest", "-", *where, stdin=history[:-20], status=1)
    assert "1 accepted, 13 duplicates" in reckon("ingest", "-", *where, stdin=history).stdout


def test_a_clusters_text_stays_text(where):
    reckon("ingest", "-", *where, stdin=node("a\x1b[2J\nb"))
    assert cells(reckon("get", "nodes", *where))[1][0] == r"a\x1b[2J\x0ab"


@pytest.mark.parametrize(
    "command",
    [
        "",
        "frobnicate",
        "serve",
        "get",
        "get widgets",
        "get nodes --phase Running",
        "get nodes --at soon",
        "get nodes -o xml",
        "get tasks -l a==b=c",
        "ingest",
        "ingest - --authoritative",
        "ingest - -n ml",
        "replay --speed 0",
        "status --cluster ../x",
    ],
)
def test_wrong_usage_exits_with_2(command, server):
    done = server.cli(*command.split(), status=2)
    assert done.stdout == ""
    assert "--help" in done.stderr


def test_failures_name_their_remedy(server, tmp_path):
    assert "in use by another reckon" in reckon("status", "--data", server.data, status=1).stderr
    assert "there is no store" in reckon("status", "--data", tmp_path / "typo", status=1).stderr
    assert not (tmp_path / "typo").exists()
    assert "check the path" in server.cli("ingest", tmp_path / "typo", status=1).stderr
    taken = reckon("serve", "--data", tmp_path / "second", "--listen", f"127.0.0.1:{server.port}", status=1)
    assert "choose another address" in taken.stderr
    server.stop()
    assert "start `reckon serve`" in server.cli("status", status=1).stderr


def test_paced_replay_waits_between_events(where):
    reckon("ingest", GPU_INCIDENT, *where)
    started = time.monotonic()
    paced = reckon("replay", "--from", "2", "--to", "7", "--speed", "100", *where).stdout
    assert time.monotonic() - started >= 0.4, "40 s of log at 100 times its speed"
    assert paced == reckon("replay", "--from", "2", "--to", "7", *where).stdout
    assert [json.loads(line)["seq"] for line in paced.splitlines()] == [3, 4, 5, 6, 7]


@pytest.mark.parametrize("pace", [[], ["--speed", "1000"]])
def test_replay_follows(server, spawn, pace):
    follower = spawn([RECKON, "replay", "--follow", "--to", "2", "--server", server.url, *pace], stdout=subprocess.PIPE)
    for name in "ab":
        server.post(node(name))
        assert json.loads(follower.stdout.readline())["object"]["metadata"]["name"] == name
    assert follower.wait(60) == 0


def test_a_follower_fails_when_its_server_stops(server, spawn):
    server.post(node("a"))
    follower = spawn([RECKON, "replay", "--follow", "--server", server.url], stdout=subprocess.PIPE)
    assert follower.stdout.readline()
    server.stop()
    assert follower.wait(60) == 1


def test_progress_shows_on_a_terminal(server, spawn):
    screen, terminal = pty.openpty()
    ingest = spawn([RECKON, "ingest", "-", "--server", server.url], stdin=subprocess.PIPE, stderr=terminal, text=True)
    os.close(terminal)
    ingest.stdin.write(node("a"))
    ingest.stdin.flush()
    eventually(lambda: b"1 accepted" in os.read(screen, 4096))
    os.close(screen)


def test_the_demo_serves_and_its_suggestions_work(spawn, tmp_path):
    demo = spawn(
        [RECKON, "demo", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True, env={"TMPDIR": str(tmp_path)}
    )
    printed = ""
    while "Serving on" not in printed:
        line = demo.stdout.readline()
        assert line, printed
        printed += line
    assert re.search(r"gru4-gpu-000 .* 6/0 ", printed)
    assert all(finding in printed for finding in ("StaleJobStatus", "OrphanedTask"))
    assert re.search(r"a-wait is Suspended: .*cq-a", printed)
    assert "a-borrow-t85rq was preempted for Job team-b/b-own" in printed
    suggestions = re.findall(r"^  (\S.*)$", printed, re.MULTILINE)
    assert len(suggestions) >= 5
    for suggestion in suggestions:
        assert (
            "gpu" in subprocess.check_output(shlex.split(suggestion), text=True, timeout=60).lower()
            or "jobs" in suggestion
        )
    demo.terminate()
    assert demo.wait(60) == 0
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_knows_the_bound_pods_when_it_holds_room(where):
    """The daemon never leaves the node a, so it is b that is held for the large pod."""

    def line(kind, name, metadata=None, **rest):
        metadata = {"name": name, "uid": name, "resourceVersion": "1"} | (metadata or {})
        return json.dumps({"type": "ADDED", "object": {"apiVersion": "v1", "kind": kind, "metadata": metadata} | rest})

    def pod(name, cpus, owners=(), **spec):
        containers = [{"name": "c", "resources": {"requests": {"cpu": cpus}}}]
        metadata = {"namespace": "ml", "ownerReferences": owners}
        return line("Pod", name, metadata, spec={"schedulerName": "reckon", "containers": containers} | spec)

    status = {"allocatable": {"cpu": 4, "pods": 9}, "conditions": [{"type": "Ready", "status": "True"}]}
    daemon_set = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "uid": "d", "controller": True}
    events = [line("Node", name, status=status) for name in "ab"]
    events += [pod("daemon", 1, [daemon_set], nodeName="a"), pod("busy", 2, nodeName="b")]
    events += [pod("large", 4, priority=9), pod("small", 2)]
    reckon("ingest", "-", *where, stdin="\n".join(events))
    plan = json.loads(reckon("schedule", "--dry-run", "-o", "json", *where).stdout)["items"]
    assert [(row["name"], row["node"], row["holdsRoom"]) for row in plan] == [
        ("large", None, True),
        ("small", "a", False),
    ]
