"""Retention, backups, a full disk, metrics, and stores of earlier releases."""

import hashlib
import json
import re
import resource
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from format_1 import check_rows, unpack
from harness import ROOT, Server, eventually, missing, node, reckon, recording


def test_a_server_trims_by_age_while_it_is_read_and_written(serve):
    server, lines = serve("--retain", "1h"), recording("small")
    server.post(b"".join(line.replace(b'"time":"2026', b'"time":"2025', 1) for line in lines))
    seq = server.post(node("today"))["seq"]
    digest = server.get(f"/v1/status?at={seq}")["digest"]
    eventually(lambda: server.get("/v1/status")["firstSeq"] == seq)
    assert f"earliest point is seq {seq - 1}" in server.cli("get", "nodes", "--at", "722", status=1).stderr
    server.kill()
    server.start()
    assert server.get(f"/v1/status?at={seq}")["digest"] == digest
    assert server.cli("verify").stdout.startswith("ok: 2 records")


def test_a_backup_of_a_busy_server_restores_to_a_prefix_of_it(server, serve, tmp_path):
    server.post(b"".join(recording("small")))
    stop = threading.Event()

    def write():
        for version in range(1, 10**9):
            if stop.is_set():
                return
            server.post(node("busy", version))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        seq, digest = re.search(r"seq (\d+), digest (\w+)", server.cli("backup", tmp_path / "backup").stdout).groups()
    finally:
        stop.set()
        writer.join()
    assert server.get(f"/v1/status?at={seq}")["digest"] == digest
    restored = serve()
    restored.kill()
    shutil.rmtree(restored.data)
    assert digest in reckon("restore", tmp_path / "backup", "--data", restored.data).stdout
    restored.start()
    assert server.cli("replay").stdout.startswith(restored.cli("replay").stdout)
    assert restored.call("GET", f"/v1/changes?from=1&logId={server.get('/v1/status')['logId']}")[0] == 410


@pytest.mark.parametrize("room", [0, 20 << 20], ids=["no room at all", "below the reserve"])
def test_a_full_disk_gives_507_until_there_is_room(tmp_path, room):
    # The small disk exists only in the server's own mount namespace.
    mount = ["unshare", "-rm", "sh", "-c", 'mkdir -p "$0" && mount -t tmpfs -o size=256m none "$0" && exec "$@"']
    if subprocess.run([*mount, tmp_path / "trial", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not let a process mount a small disk for itself")
    server = Server(tmp_path / "server", prefix=[*mount, tmp_path / "server" / "data"])
    try:
        server.post(node("before"))
        filler = Path(f"/proc/{server.process.pid}/root{server.data}/filler")
        free = int(float(re.search(rb"^reckon_disk_free_bytes\S+ (\S+)", server.raw("/metrics"), re.MULTILINE)[1]))
        filler.write_bytes(bytes(free - room))
        status, reply = server.call("POST", "/v1/events", node("during"))
        assert (status, reply["error"]["code"], reply["accepted"]) == (507, "DiskFull", 0)
        assert server.names("/v1/nodes") == ["before"] and server.names("/v1/nodes?at=0") == []
        filler.unlink()
        assert server.post(node("during"))["seq"] == 2
    finally:
        server.kill()


def test_damage_is_counted_and_logged(server):
    server.post(b"".join(recording("small")))
    server.stop()
    with max(server.data.rglob("*.sst"), key=lambda path: path.stat().st_size).open("r+b") as bodies:
        bodies.seek(100)
        bodies.write(b"damage")
    server.start()
    assert b"reckon_damage_total 0\n" in server.raw("/metrics")
    server.cli("verify", status=1)
    assert server.call("GET", "/v1/backup")[0] == 500
    assert b"reckon_damage_total 2\n" in server.raw("/metrics") and "did not pass" in server.log.read_text()


def test_promtool_accepts_the_metrics_and_the_alerts_fire_on_them(server, tmp_path):
    if not shutil.which("promtool"):
        missing("promtool is not installed: run ops/test")
    server.post(b"".join(recording("small")[:722]).replace(b'"time":"2026', b'"time":"2025') + node("n").encode() * 2)
    metrics = server.raw("/metrics").decode()
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert 'reckon_events_total{cluster="default",result="duplicate"} 1\n' in metrics
    rules = ROOT / "ops" / "prometheus" / "alerts.yaml"
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    # Only a Kafka source has the one.
    assert {name for name in re.findall(r"(?<!:)reckon_\w+", rules.read_text()) if name not in metrics} == {
        "reckon_set_aside_total"
    }
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if line.startswith("reckon_findings")]
    alert = {"exp_labels": {"severity": "critical", "cluster": "default", "type": "Overcommitted"}}
    alert["exp_annotations"] = {"summary": "default has 1 of Overcommitted."}
    case = {"interval": "1m", "input_series": [{"series": name, "values": f"{value}+0x5"} for name, value in samples]}
    case["alert_rule_test"] = [{"eval_time": "4m", "alertname": "ReckonNodeMisjudged", "exp_alerts": [alert]}]
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)


def test_an_alert_fires_for_a_dead_reckon_of_any_job_and_stays(tmp_path):
    if not shutil.which("promtool"):
        missing("promtool is not installed: run ops/test")
    a, b, other = (f'{{job="{job}",instance="{at}"}}' for job, at in (("x", "a"), ("x", "b"), ("db", "c")))
    dies, lives = "0x9 stale", "0x4400"
    down = {"exp_labels": {"severity": "critical", "job": "x", "instance": "a"}}
    down["exp_annotations"] = {"summary": "reckon at a does not answer."}
    absent = {"exp_labels": {"severity": "critical"}, "exp_annotations": {"summary": "No reckon answers."}}

    def case(series, **firing):
        checks = [
            {"eval_time": time, "alertname": name, "exp_alerts": [firing[name]] if dead and name in firing else []}
            for name in ("ReckonDown", "ReckonAbsent")
            for time, dead in (("9m", False), ("13m", True), ("3d", True))
        ]
        inputs = [{"series": name, "values": values} for name, values in series.items()]
        return {"interval": "1m", "input_series": inputs, "alert_rule_test": checks}

    healthy = {f"up{b}": "1x4400", f"reckon_damage_total{b}": lives, f"up{other}": "0x4400"}
    cases = [
        case({f"up{a}": "1x9 0x4400", f"reckon_damage_total{a}": dies} | healthy, ReckonDown=down),
        case({f"up{a}": "1x9 stale", f"reckon_damage_total{a}": dies}, ReckonAbsent=absent),
        # A pod that has moved to another address.
        case({f"up{a}": "1x9 stale", f"reckon_damage_total{a}": dies} | healthy),
    ]
    rules = str(ROOT / "ops" / "prometheus" / "alerts.yaml")
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [rules], "tests": cases}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)


def test_running_out_of_descriptors_is_named_and_passes(server):
    server.post(b"".join(recording("small")))
    history = server.cli("replay").stdout
    large = node("large", annotations={"pad": "x" * (9 << 20)})
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    with server.connect() as held:

        def call(method, path, body=None):
            held.request(method, path, body)
            reply = held.getresponse()
            return reply.status, reply.read().decode()

        assert call("GET", "/healthz")[0] == 200
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        # This fills RocksDB's memory, so the next write needs a new file. That stops it, and the one after closes it.
        assert call("POST", "/v1/events", large)[0] == 200
        for request in [
            ("GET", "/metrics"),
            ("GET", "/v1/backup"),
            ("POST", "/v1/rebuild"),
            ("POST", "/v1/events", node("during")),
            ("POST", "/v1/events", node("during")),
        ]:
            status, text = call(*request)
            assert (status, "out of file descriptors (its limit is 3); raise `ulimit -n`" in text) == (503, True), text
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    assert server.cli("replay").stdout.splitlines()[:-1] == history.splitlines()
    assert server.post(node("during"))["accepted"] == 1
    assert server.cli("verify").stdout.startswith("ok")
    assert "disk" not in server.log.read_text().replace(str(server.data), "")


def test_a_pod_and_a_node_with_30000_resource_names_add_up(server):
    names = [f"example.com/r{number:05}" for number in reversed(range(30_000))]

    def container(name, amounts, **more):
        return {"name": name, "resources": {"requests": amounts}} | more

    sidecar = container("sidecar", dict.fromkeys(names, "1"), restartPolicy="Always")
    spec = {"nodeName": "n", "initContainers": [sidecar, *(container(name, {name: "5"}) for name in names[:500])]}
    spec["containers"] = [container(name, {name: "1"}) for name in names[:1000]]
    status = {"containerStatuses": [container(name, {name: "2"}) for name in names[:1000]]}
    pod = json.loads(node("p", namespace="ml"))["object"] | {"kind": "Pod", "spec": spec, "status": status}
    room = json.loads(node("n"))["object"] | {"status": {"allocatable": dict.fromkeys([*names, "pods"], "6")}}
    server.post(json.dumps(room) + json.dumps(pod))
    free = dict.fromkeys(names[500:1000], 3) | dict.fromkeys([*names[1000:], "pods"], 5)
    assert server.get("/v1/nodes")["items"][0]["free"] == free


def test_a_backup_of_format_1_restores_whole(tmp_path):
    expected = unpack(tmp_path)["default"]
    reckon("restore", tmp_path / "backup", "--data", tmp_path / "store")
    check_rows(lambda *command: reckon(*command, "--data", tmp_path / "store").stdout, expected)


def backup_of_the_fixture(folder):
    """Takes it with this release, into `folder`/again, and gives its manifest."""
    unpack(folder)
    reckon("restore", folder / "backup", "--data", folder / "store")
    reckon("backup", folder / "again", "--data", folder / "store")
    return json.loads((folder / "again" / "backup.json").read_text())


def test_rows_change_only_with_the_version_of_the_views(tmp_path):
    digest_by_version = {
        1: "c2baa915bb357598",
        2: "c4cb4c4f03f23e36",
        3: "c4cb4c4f03f23e36",
        4: "9fbb8646d81d7fa0",
        5: "9cd955064e06d999",
        6: "9cd955064e06d999",
    }
    (entry,) = backup_of_the_fixture(tmp_path)["clusters"]
    assert entry["digest"] == digest_by_version.get(entry["viewsVersion"]), (
        "raise kViewsVersion, and add its digest here"
    )


def test_restore_compares_digests_only_within_one_version_of_the_views(tmp_path):
    manifest = backup_of_the_fixture(tmp_path)
    (entry,) = manifest["clusters"]
    ours = entry.pop("viewsVersion", 1)
    for version in (ours + 1, ours, None):
        wrong = entry | {"digest": 16 * "0"} | ({"viewsVersion": version} if version else {})
        (tmp_path / "again" / "backup.json").write_text(json.dumps(manifest | {"clusters": [wrong]}))
        compared = (version or 1) == ours
        done = reckon("restore", tmp_path / "again", "--data", tmp_path / f"from-{version}", status=int(compared))
        assert ("do not have the digest" in done.stderr) == compared


def test_a_store_of_format_1_opens_whole(tmp_path):
    """The fixture is never made again. samples/README.md says what is in it."""
    with tarfile.open(ROOT / "samples" / "stores" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())

    def ask(*command):
        return reckon(*command, "--data", tmp_path / "store").stdout

    for _ in ("as it is", "rebuilt"):
        for cluster, wanted in expected.items():
            ask("verify", "--cluster", cluster)
            assert hashlib.sha256(ask("replay", "--cluster", cluster).encode()).hexdigest() == wanted["replay"]
            for view, rows in wanted["views"].items():
                found = json.loads(ask("get", view, "-o", "json", "--cluster", cluster))["items"]
                assert [{key: row[key] for key in rows[0]} for row in found] == rows
            ask("rebuild", "--cluster", cluster)
