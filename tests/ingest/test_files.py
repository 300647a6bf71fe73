"""Folders, archives, dumps, dated snapshots, the OpenTelemetry Collector's form, and `demo FILE`."""

import bz2
import gzip
import io
import json
import lzma
import os
import pty
import subprocess
import tarfile
import zipfile

import pytest
from cluster import add_node, add_pod
from controlplane import ControlPlane
from exports import compact, lines, otlp
from harness import GPU_INCIDENT, RECKON, SAMPLES, eventually, node, reckon, recording

EXPORTS = SAMPLES / "exports"
AUDIT_LOG = EXPORTS / "audit.jsonl"


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if content is None:
                info.type, info.linkname = tarfile.SYMTYPE, "elsewhere.json"
            info.size = len(content or b"")
            archive.addfile(info, io.BytesIO(content or b""))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def zstd(data):
    """One frame with one uncompressed block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


PACKINGS = {
    "gzip": lambda data: gzip.compress(data[:1000]) + gzip.compress(data[1000:]),
    "xz": lzma.compress,
    "zstd": zstd,
    "bzip2": bz2.compress,
    "tar": lambda data: tar({"a/events": data}),
    "tar.gz": lambda data: gzip.compress(tar({"a/events.gz": gzip.compress(data)})),
    "zip": lambda data: zipped({"a/": b"", "a/événements.jsonl": data}),
}


def replay(server, cluster):
    return server.cli("replay", "--cluster", cluster).stdout


@pytest.mark.parametrize("sample", [GPU_INCIDENT, AUDIT_LOG])
def test_every_packing_gives_the_same_log(server, tmp_path, sample):
    server.cli("ingest", sample)
    for number, pack in enumerate(PACKINGS.values()):
        (tmp_path / "packed").write_bytes(pack(sample.read_bytes()))
        server.cli("ingest", tmp_path / "packed", "--cluster", f"file-{number}")
        command = [RECKON, "ingest", "-", "--server", server.url, "--cluster", f"pipe-{number}"]
        subprocess.run(command, input=pack(sample.read_bytes()), check=True, capture_output=True)
        assert replay(server, f"file-{number}") == replay(server, f"pipe-{number}") == replay(server, "default")


def test_members_are_merged_by_time_and_the_others_are_named(server, tmp_path):
    events = GPU_INCIDENT.read_bytes().splitlines(keepends=True)
    members = {
        "../odd.jsonl": b"".join(events[1::2]),
        "even.jsonl": b"".join(events[::2]),
        "notes\x1b[2J.txt": b"what happened: we do not know\n",
        "manifest.yaml": b"apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n",
        "link.json": None,
    }
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "case.tar").write_bytes(tar(members))
    (tmp_path / "in" / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "in" / "pipe")
    done = server.cli("ingest", tmp_path / "in")
    assert done.stdout.startswith(f"{len(events)} accepted, 0 duplicates, 0 late")
    assert all(name in done.stderr for name in ("notes", "manifest.yaml", "link.json", "in/loop", "in/pipe"))
    assert "\x1b" not in done.stderr and not (tmp_path / "odd.jsonl").exists()


def test_a_bad_member_is_an_error_that_spares_the_others(server, tmp_path):
    (tmp_path / "case.zip").write_bytes(zipped({"a.json": node("a") + node("b")[:-9], "c.json": node("c")}))
    assert "case.zip/a.json, line 2: " in server.cli("ingest", tmp_path / "case.zip", status=1).stderr
    assert server.names("/v1/nodes") == ["a", "c"]
    (tmp_path / "cut.gz").write_bytes(gzip.compress(AUDIT_LOG.read_bytes())[:-200])
    cut = server.cli("ingest", tmp_path / "cut.gz", "--cluster", "cut", status=1)
    assert "cut.gz: it cannot be unpacked" in cut.stderr and server.names("/v1/nodes?cluster=cut") == ["n1"]
    (tmp_path / "empty").mkdir()
    assert "no file there holds" in server.cli("ingest", tmp_path / "empty", status=1).stderr


def test_what_an_archive_unpacks_to_is_bounded(server, tmp_path):
    blanks = lzma.compress(b" " * (16 << 20), preset=1)
    (tmp_path / "bomb.xz").write_bytes(lzma.compress(node("a").encode()) + blanks * 64)
    assert "--max-unpacked" in server.cli("ingest", tmp_path / "bomb.xz", status=1).stderr
    # What is passed over counts too, and so does what lies deeper.
    (tmp_path / "nested.zip").write_bytes(zipped({"in.tar.gz": gzip.compress(tar({"zeros": bytes(4 << 20)}))}))
    assert "limit of 1 MiB" in server.cli("ingest", tmp_path / "nested.zip", "--max-unpacked", "1Mi", status=1).stderr
    packed = node("deep").encode()
    for _ in range(6):
        packed = zipped({"again.zip": packed})
    (tmp_path / "deep.zip").write_bytes(packed)
    assert "too many times" in server.cli("ingest", tmp_path / "deep.zip", status=1).stderr


def test_each_layer_counts_towards_the_limit_and_a_tar_only_once(server, tmp_path):
    # Its innermost layer unpacks to nothing.
    (tmp_path / "layers.xz").write_bytes(lzma.compress(lzma.compress(gzip.compress(b"") * 200_000, preset=0)))
    assert "limit of 1 MiB" in server.cli("ingest", tmp_path / "layers.xz", "--max-unpacked", "1Mi", status=1).stderr
    (tmp_path / "fits.tgz").write_bytes(gzip.compress(tar({"a.json": node("a").encode(), "zeros": bytes(800 << 10)})))
    server.cli("ingest", tmp_path / "fits.tgz", "--max-unpacked", "1Mi")
    assert server.names("/v1/nodes") == ["a"]


def test_damage_is_never_taken_for_the_end_or_for_content(server, tmp_path):
    first, second = node("first").encode(), node("second").encode()
    members = {"1.json": first, "2.json": second}
    as_tar, as_zip = tar(members), zipped(members)
    damaged = {
        "checksum.gz": gzip.compress(first, 0).replace(b"first", b"worst"),
        "checksum.tgz": gzip.compress(as_tar, 0).replace(b"first", b"worst"),
        "member.gz": gzip.compress(first) + b"\0" + gzip.compress(second)[1:],
        "appended.gz": gzip.compress(first) + second,
        "appended.bz2": bz2.compress(first) + second,
        "appended.xz": lzma.compress(first) + second,
        "appended.zst": zstd(first) + second,
        "cut.zst": zstd(first)[:-1],
        "cut.tar": as_tar[: as_tar.index(b"2.json")],
        "header.tar": as_tar.replace(b"2.json", b"3.json"),
        "header.zip": as_zip[:4] + as_zip[4:].replace(b"PK\3\4", b"XX\3\4"),
    }
    for name, content in damaged.items():
        (tmp_path / name).write_bytes(content)
        assert "cut off or damaged" in server.cli("ingest", tmp_path / name, status=1).stderr, name
    whole = {
        "padded.gz": gzip.compress(first) + gzip.compress(second) + bytes(100),
        "joined.tar": tar({"1.json": first}) + tar({"2.json": second}),
        "some-empty.zip": zipped(members | {"a.gz": gzip.compress(b""), "b.xz": lzma.compress(b"")}),
    }
    for number, (name, content) in enumerate(whole.items()):
        (tmp_path / name).write_bytes(content)
        server.cli("ingest", tmp_path / name, "--cluster", f"whole-{number}")
        assert server.names(f"/v1/nodes?cluster=whole-{number}") == ["first", "second"], name


def test_a_real_dump_reads_the_same_in_every_form(kubernetes, server, tmp_path):
    with ControlPlane() as plane:
        add_node(plane, "n1")
        # The pods are not bound, so that the server has no kubelet to ask for their logs.
        add_pod(plane, "a")
        add_pod(plane, "b", namespace="kube-system")
        for output in ("json", "yaml"):
            (tmp_path / f"out-{output}").write_bytes(plane.kubectl("cluster-info", "dump", "-A", "-o", output))
            plane.kubectl("cluster-info", "dump", "-A", "-o", output, f"--output-directory={tmp_path}/dir-{output}")
    for form in ("out-json", "out-yaml", "dir-json", "dir-yaml"):
        for flags in ((), ("--authoritative", "-A")):
            warnings = server.cli("ingest", tmp_path / form, "--cluster", form, *flags).stderr
            assert "2 container logs" in warnings if form.startswith("out") else "default/a/logs.txt" in warnings
            assert server.names(f"/v1/tasks?cluster={form}") == ["a", "b"]
            assert server.names(f"/v1/nodes?cluster={form}") == ["n1"]


def test_a_containers_log_may_hold_anything_but_must_end(server):
    dump = (EXPORTS / "dump.txt").read_text()
    assert "main of pod default/victim" in server.cli("ingest", "-", stdin=dump).stderr
    assert server.names("/v1/tasks") == ["victim", "trainer"]
    assert server.post(dump)["duplicates"] == 3
    assert "ends inside a container's log" in server.cli("ingest", "-", stdin=dump.split("no line")[0], status=1).stderr
    assert f"line {dump.count(chr(10)) + 1}: " in server.cli("ingest", "-", stdin=dump + "oops\n", status=1).stderr


def test_time_dates_a_snapshot(server):
    server.cli("ingest", EXPORTS / "dump.txt", "--time", "2026-03-02 11:00", env={"TZ": "Etc/GMT-1"})
    assert server.names("/v1/tasks?at=2026-03-02T09:59:59Z") == []
    assert server.names("/v1/tasks?at=2026-03-02T10:00:00Z") == ["victim", "trainer"]
    own_time = compact(json.loads(node("own")) | {"time": "2026-03-02 12:00:00+01:00"})
    server.cli("ingest", "-", "--time", "2026-03-02T10:30:00Z", stdin=node("dated") + own_time)
    times = [json.loads(line)["time"] for line in replay(server, "default").splitlines()]
    assert times[-2:] == ["2026-03-02T10:30:00Z", "2026-03-02T11:00:00Z"]
    assert "already past" in server.cli("ingest", "-", "--time", "2026-03-02T10:45:00Z", stdin=node("late")).stderr
    for point, complaint in (("42", "a seq"), ("2199-01-01T00:00:00Z", "future"), ("soon", "soon")):
        assert complaint in server.cli("ingest", "-", "--time", point, stdin="", status=2).stderr


def test_the_collectors_batches_give_the_log_that_their_events_give(server):
    events = [json.loads(line) for line in recording("small")[:300]]
    events = [event for event in events if event["type"] in ("ADDED", "MODIFIED", "DELETED")]
    records = [(event["time"], {"object": event["object"], "type": event["type"]}) for event in events]
    batches = [otlp(*records[start : start + 7]) for start in range(0, len(records), 7)]
    server.post(lines(events))
    server.cli("ingest", "-", "--cluster", "file", stdin=lines(batches))
    server.cli("ingest", "-", "--cluster", "pretty", stdin=json.dumps(otlp(*records), indent=1))
    server.post(lines(batches), "?cluster=posted")
    expected = list(map(json.loads, replay(server, "default").splitlines()))
    for cluster in ("file", "pretty", "posted"):
        assert list(map(json.loads, replay(server, cluster).splitlines())) == expected


def test_the_collectors_pulls_and_other_logs_are_told_apart(server):
    time, pulled = "2026-03-02T09:00:00Z", json.loads(node("pulled"))["object"]
    secret = pulled | {"kind": "Secret", "data": {"key": "c3dvcmRmaXNo"}}
    batch = lines([otlp((time, "a line of some pod's log"), (time, pulled), (time, node("as-text")), (time, secret))])
    warnings = server.cli("ingest", "-", stdin=batch).stderr
    assert "shows no deletions" in warnings and "not from the k8sobjects receiver" in warnings
    assert server.names("/v1/nodes") == ["as-text", "pulled"] and "c3dvcmRmaXNo" not in replay(server, "default")
    assert 'no "object"' in server.cli("ingest", "-", stdin=lines([otlp((time, {"type": "ADDED"}))]), status=1).stderr
    assert "cut off" in server.cli("ingest", "-", stdin=batch[:-4], status=1).stderr
    assert "line 2: " in server.cli("ingest", "-", stdin=batch + batch.replace("kvlistV", "v"), status=1).stderr


def test_the_demo_serves_files_and_keeps_nothing(serve, tmp_path):
    (tmp_path / "audit.log.gz").write_bytes(gzip.compress(AUDIT_LOG.read_bytes()))
    demo = serve(tmp_path / "audit.log.gz", command="demo")
    assert "was preempted for Pod default/urgent" in demo.cli("explain", "pod", "victim").stdout
    assert b"<title>reckon" in demo.raw("/") and "kueue" not in demo.log.read_text()
    demo.stop()
    assert [path.name for path in demo.log.parent.iterdir()] == ["server.log"]
    assert "is a table" in reckon("demo", "-", "--listen", "127.0.0.1:0", stdin="NAME  READY\n", status=1).stderr


def test_the_demo_opens_a_browser_at_a_desktop_and_can_be_stopped_while_it_loads(spawn, tmp_path):
    (tmp_path / "xdg-open").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    (tmp_path / "xdg-open").chmod(0o755)
    env = os.environ | {"PATH": str(tmp_path), "DISPLAY": ":none", "TMPDIR": str(tmp_path)}
    controller, terminal = pty.openpty()
    try:
        shown = spawn([RECKON, "demo", AUDIT_LOG, "--listen", "127.0.0.1:0"], stdout=terminal, env=env)
        eventually(lambda: (tmp_path / "opened").read_text().startswith("http://127.0.0.1:"))
        shown.terminate()
        assert shown.wait(60) == 0
    finally:
        os.close(terminal)
        os.close(controller)
    loading = spawn([RECKON, "demo", "-", "--listen", "127.0.0.1:0"], stdin=subprocess.PIPE, env=env)
    eventually(lambda: any(tmp_path.glob("reckon-*")))
    loading.terminate()
    assert loading.wait(60) == 1 and not any(tmp_path.glob("reckon-*"))
    loading.stdin.close()
