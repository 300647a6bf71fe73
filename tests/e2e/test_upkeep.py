"""Retention, backups, a full disk, metrics, and stores of earlier releases."""

import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from conftest import missing
from harness import ROOT, Server, eventually, node, reckon, recording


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
    assert {name for name in re.findall(r"reckon_\w+", rules.read_text()) if name not in metrics} == {
        "reckon_set_aside_total"
    }
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if line.startswith("reckon_findings")]
    alert = {"exp_labels": {"severity": "critical", "cluster": "default", "type": "Overcommitted"}}
    alert["exp_annotations"] = {"summary": "default has 1 of Overcommitted."}
    case = {"interval": "1m", "input_series": [{"series": name, "values": f"{value}+0x5"} for name, value in samples]}
    case["alert_rule_test"] = [{"eval_time": "4m", "alertname": "ReckonNodeMisjudged", "exp_alerts": [alert]}]
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)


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
