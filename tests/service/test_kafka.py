"""Replicas on a real broker. The tests share it, and each has a cluster of its own."""

import fcntl
import json
import lzma
import re
import secrets
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import Workload, add_node, add_pod, await_views_equal_list, delete_pod, now, records, sources
from controlplane import ControlPlane
from exports import otlp
from feed import Follower, keyed
from format_1 import check_rows, unpack
from harness import GPU_INCIDENT, SAMPLES, Server, eventually, node, reckon, recording
from kafka import message
from replicas import await_agreement, await_ready, send_until_acknowledged


def await_stopped(server, reason):
    eventually(lambda: sources(server)["kafka"]["state"] == "Stopped" and reason in sources(server)["kafka"]["message"])
    assert not server.get("/v1/status")["synced"]
    assert server.call("GET", "/readyz")[0] == 503
    status, reply = server.call("POST", "/v1/events", node("refused"))
    assert (status, reason in reply["error"]["message"]) == (503, True)


def test_half_to_each_replica_through_the_death_of_one_and_of_the_broker(replica, broker, serve):
    lines, a, b, progress = recording("large"), replica(), replica(), []
    halves = ((a, lines[::2]), (b, lines[1::2]))
    senders = [threading.Thread(target=send_until_acknowledged, args=(*half, progress)) for half in halves]
    for sender in senders:
        sender.start()
    eventually(lambda: len(progress) >= 30)
    b.kill()
    b.start()
    eventually(lambda: len(progress) >= 70)
    broker.kill()
    assert len(progress) < 150, "the broker was meant to die in mid-stream"
    eventually(lambda: a.get("/v1/nodes")["synced"] is False)
    assert a.names("/v1/nodes")
    assert a.call("POST", "/v1/events", node("refused"))[0] == 503
    broker.start()
    for sender in senders:
        sender.join()

    third = replica()
    await_agreement(a, b, third)
    embedded = serve()
    embedded.post(b"".join(lines))
    assert [a.get("/v1/status")[key] for key in ("seq", "digest")] == [
        embedded.get("/v1/status")[key] for key in ("seq", "digest")
    ]
    expected = json.loads(lzma.decompress((SAMPLES / "recordings/large/expect.json.xz").read_bytes()))["checks"][-3]
    assert {row["uid"] for row in b.get(expected["get"])["items"]} == {row["uid"] for row in expected["items"]}
    assert b.get("/v1/verify")["ok"]


def test_repeats_collapse_and_min_seq_reads_your_writes(replica):
    a, b = replica(), replica()
    for number in range(20):
        seq = a.post(node(f"n{number}"))["seq"]
        assert b.names(f"/v1/nodes?name=n{number}&minSeq={seq}") == [f"n{number}"]
        assert b.post(node(f"n{number}")) == {"accepted": 0, "duplicates": 1, "late": 0, "seq": seq}
    assert a.cli("replay").stdout == b.cli("replay").stdout
    assert b.names("/v1/nodes?limit=1&continue=" + a.get("/v1/nodes?limit=1")["continue"]) == ["n1"]


def test_topics_are_made_and_picked_up(serve, broker, name):
    a = serve("--kafka", broker.address, "--only-cluster", f"{name},{name}-b")
    b = serve("--kafka", broker.address, "--only-cluster", name)
    assert a.post(node("n"), f"?cluster={name}")["seq"] == a.post(node("m"), f"?cluster={name}-b")["seq"] == 1
    assert b.names(f"/v1/nodes?cluster={name}&minSeq=1") == ["n"]
    assert b.call("GET", f"/v1/nodes?cluster={name}-b")[0] == b.call("POST", "/v1/events", node("x"))[0] == 404
    config = broker.config(f"reckon.{name}")
    assert (config["retention.ms"], config["retention.bytes"], config["cleanup.policy"]) == ("-1", "-1", "delete")


def test_what_is_larger_than_the_brokers_limit_gets_through(replica, broker, name):
    broker.delete(f"reckon.{name}")
    broker.create(f"reckon.{name}", max_message_bytes="50000")
    a, b = replica(), replica()
    items = [
        {"metadata": {"name": secrets.token_hex(), "uid": secrets.token_hex(), "resourceVersion": "2"}}
        for _ in range(3000)
    ]
    listed = {"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "2"}, "items": items}
    assert (
        a.post(node("big", note=secrets.token_hex(1_000_000)) + json.dumps({"type": "LIST", "object": listed}))[
            "accepted"
        ]
        == 3002
    )
    await_agreement(a, b)
    assert a.cli("replay").stdout == b.cli("replay").stdout


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ({"partitions": 3}, "has 3 partitions"),
        ({"cleanup_policy": "compact"}, "is compacted"),
        ({"retention_ms": "604800000"}, "--add-config retention.ms=-1`"),
        (
            {"retention_bytes": "1000000000", "unclean_leader_election_enable": "true"},
            "--add-config retention.bytes=-1,unclean.leader.election.enable=false`",
        ),
    ],
)
def test_a_topic_that_cannot_hold_a_log_is_refused(replica, broker, name, shape, reason):
    broker.delete(f"reckon.{name}")
    broker.create(f"reckon.{name}", **shape)
    await_stopped(replica(ready=False), reason)


def test_a_replica_serves_its_store_while_its_topic_is_unsafe_and_goes_on_once_that_is_mended(replica, broker, name):
    server = replica()
    server.post(node("kept"))
    server.stop()
    broker.retain(f"reckon.{name}", 604_800_000)
    eventually(lambda: broker.config(f"reckon.{name}")["retention.ms"] != "-1")
    server.start()
    await_stopped(server, "retention.ms=-1")
    assert server.names("/v1/nodes") == server.names("/v1/nodes?at=1") == ["kept"]
    broker.retain(f"reckon.{name}", -1)
    await_ready(server)
    assert server.post(node("later"))["seq"] == 2


def test_scram_logs_in_or_names_the_librdkafka_that_cannot(serve, broker, name, tmp_path):
    (tmp_path / "scram").write_text(
        f"security.protocol=sasl_plaintext\nsasl.mechanism=SCRAM-SHA-256\nsasl.username=reckon\nsasl.password={broker.password}"
    )
    flags = ["--kafka", f"127.0.0.1:{broker.scram_port}", "--kafka-config", tmp_path / "scram"]
    server = serve(*flags, "--only-cluster", name, "--cluster", name, cluster=name)
    source = eventually(lambda: (found := sources(server)["kafka"])["state"] != "Listing" and found)
    if source["state"] == "Watching":
        assert server.post(node("n"))["seq"] == 1
    else:
        version = re.search(r"librdkafka before 2.6.1, and this is (\d+)\.(\d+)\.(\d+)", source["message"])
        assert version, source["message"]
        assert tuple(map(int, version.groups())) < (2, 6, 1)
    assert broker.password not in server.log.read_text()


@pytest.mark.parametrize("start", ["empty", "backup"])
def test_a_topic_of_format_1_is_read_whole(broker, name, tmp_path, start):
    expected = unpack(tmp_path)["replica"]
    topic = "reckon.replica"
    broker.create(topic)
    broker.produce(topic, [path.read_bytes() for path in sorted((tmp_path / "topic").iterdir())])
    server = Server(tmp_path / "server", cluster="replica")
    server.kill()
    shutil.rmtree(server.data)
    if start == "backup":
        reckon("restore", tmp_path / "replica-backup", "--data", server.data)
    server.flags = ("--kafka", broker.address, "--only-cluster", "replica")
    server.start()
    try:
        await_ready(server)
        eventually(lambda: server.get("/v1/status")["firstSeq"] == 10)
        check_rows(lambda *command: server.cli(*command).stdout, expected)
        assert sources(server)["kafka"]["setAside"] == 0
        assert server.get("/v1/status")["logId"] == expected["logId"]
    finally:
        server.kill()
        broker.delete(topic)


def test_a_damaged_message_is_set_aside_and_a_newer_one_stops_the_replica(replica, broker, name):
    a = replica()
    good = json.dumps(json.loads(node("foreign"))["object"]).encode()
    broker.produce(f"reckon.{name}", [b"noise", None, message(good)[:-9], message(b"{oops"), message(good)])
    assert a.post(node("after"))["seq"] == 2
    a.kill()
    a.start()
    b = replica()
    await_agreement(a, b)
    assert a.names("/v1/nodes") == ["after", "foreign"]
    assert [sources(server)["kafka"]["setAside"] for server in (a, b)] == [4, 4]
    assert "4 set aside; offset 4: the JSON is malformed" in b.cli("status").stdout

    broker.produce(f"reckon.{name}", [message(good, format_version=2), message(good.replace(b"foreign", b"beyond"))])
    await_stopped(a, "has a newer format")
    assert a.names("/v1/nodes") == ["after", "foreign"]


@pytest.mark.parametrize("refill", [1, 30])
def test_a_topic_that_was_made_again_stops_its_replicas(replica, broker, name, refill):
    running, stopped = replica(), replica()
    running.post("".join(node(f"old-{number}") for number in range(5)))
    await_agreement(running, stopped)
    stopped.stop()
    broker.delete(f"reckon.{name}")
    await_stopped(running, "is gone")
    broker.create(f"reckon.{name}")
    replica().post("".join(node(f"new-{number}") for number in range(refill)))
    stopped.start()
    for server in (running, stopped):
        await_stopped(server, "it was made again")
        assert server.get("/v1/status")["seq"] == 5


def test_past_a_trimmed_topic_a_replica_starts_from_a_copy(replica, broker, name):
    a = replica()
    a.post(node("trimmed"))
    broker.retain(f"reckon.{name}", 1)
    eventually(lambda: broker.first_offset(f"reckon.{name}") > 0)
    broker.retain(f"reckon.{name}", -1)
    late = replica(ready=False)
    await_stopped(late, "restore a backup")
    late.stop()
    a.stop()
    shutil.rmtree(late.data)
    shutil.copytree(a.data, late.data)
    a.start()
    late.start()
    a.post(node("kept"))
    await_agreement(a, late)
    assert late.names("/v1/nodes") == ["kept", "trimmed"]


def test_an_embedded_store_moves_to_kafka_with_its_history(replica, broker, name, tmp_path):
    old = ["--data", tmp_path / "old", "--cluster", name]
    watched = {"time": "2026-01-01T00:00:00Z", "type": "GAP", "object": {"source": "Pod", "open": False}}
    reckon("ingest", "-", *old, stdin=json.dumps(watched))
    reckon("ingest", GPU_INCIDENT, SAMPLES / "forms/kubectl-list.json", "--authoritative", "-n", "demo", *old)
    refused = reckon(
        "serve", *old, "--kafka", broker.address, "--only-cluster", name, "--listen", "127.0.0.1:0", status=1
    )
    assert "was not written through Kafka" in refused.stderr

    new = replica()
    history = reckon("replay", *old).stdout
    new.cli("ingest", "-", stdin=history.splitlines()[0])
    time.sleep(11)  # A slow copy outlasts the lease of the old store's watcher.
    new.cli("ingest", "-", stdin=history)
    assert new.cli("replay").stdout == history
    assert new.get("/v1/status?at=5")["digest"] in reckon("status", "--at", "5", *old).stdout
    new.stop()
    assert (
        "is a replica" in reckon("ingest", "-", "--data", new.data, "--cluster", name, stdin=node("n"), status=1).stderr
    )


def test_a_job_kind_table_reaches_every_replica(replica, tmp_path):
    plain = replica()
    plain.post(node("sweep").replace('"v1"', '"example.com/v1"').replace("Node", "Sweep"))
    (tmp_path / "kinds").write_text("kinds: [{apiGroup: example.com, kind: Sweep}]")
    configured = replica("--job-kinds", tmp_path / "kinds")
    eventually(lambda: plain.names("/v1/jobs") == ["sweep"])
    await_agreement(plain, configured)


@pytest.mark.parametrize("shared", [True, False])
def test_a_topic_of_json_events_feeds_the_log(replica, serve, broker, name, shared):
    lines, topic = recording("small"), f"{name}-events"
    broker.create(topic, partitions=3)
    broker.produce(topic, [*lines[:600], b"{oops", None], partitions=3)
    server = (
        replica("--kafka-source", topic)
        if shared
        else serve("--kafka-source", topic, "--kafka-source-brokers", broker.address)
    )
    eventually(lambda: server.get("/v1/status")["synced"])
    server.stop()
    broker.produce(topic, lines[600:], partitions=3)
    server.start()
    direct = serve()
    direct.post(b"".join(lines))
    eventually(lambda: server.get("/v1/status")["digest"] == direct.get("/v1/status")["digest"])
    eventually(lambda: sources(server)[f"kafka-source/{topic}"]["setAside"] == 1)

    broker.delete(topic)
    broker.create(topic, partitions=3)
    eventually(lambda: "was made again" in (sources(server)[f"kafka-source/{topic}"]["message"] or ""))
    assert not server.get("/v1/status")["synced"]


def test_a_topic_of_the_opentelemetry_collectors_batches_feeds_the_log(serve, broker, name):
    events = list(map(json.loads, GPU_INCIDENT.read_text().splitlines()))
    records = [(event["time"], {"type": event["type"], "object": event["object"]}) for event in events]
    batches = [json.dumps(otlp(*records[start : start + 3])) for start in range(0, len(records), 3)]
    broker.create(name, partitions=1)
    broker.produce(name, batches)
    server, direct = serve("--kafka-source", name, "--kafka-source-brokers", broker.address), serve()
    direct.post(GPU_INCIDENT.read_text())
    eventually(lambda: server.get("/v1/status")["digest"] == direct.get("/v1/status")["digest"])
    assert sources(server)[f"kafka-source/{name}"]["setAside"] == 0


@pytest.mark.parametrize("shared", [True, False])
def test_a_source_passes_aborted_transactions_and_is_not_synced_behind_an_open_one(
    replica, serve, broker, name, shared
):
    topic, producer = f"{name}-events", broker.transactional_producer()
    broker.create(topic, partitions=2)

    def begin(*names):
        producer.begin_transaction()
        for number, each in enumerate(names):
            producer.produce(topic, node(each), partition=number % 2)
        assert producer.flush(60) == 0

    def await_synced_with(*names):
        eventually(lambda: server.get("/v1/status")["synced"] and server.names("/v1/nodes") == list(names))

    begin("a")
    producer.commit_transaction()
    for _ in range(3):
        begin("x", "y", "z")
        producer.abort_transaction()
    flags = ("--kafka-source", topic)
    server = replica(*flags) if shared else serve(*flags, "--kafka-source-brokers", broker.address)
    await_synced_with("a")

    begin("x")
    broker.produce(topic, [node("b")])
    eventually(lambda: "transaction open" in (sources(server)[f"kafka-source/{topic}"]["message"] or ""))
    assert not server.get("/v1/status")["synced"]
    assert server.names("/v1/nodes") == ["a"]
    producer.abort_transaction()
    await_synced_with("a", "b")

    # Retention then takes only what it has passed.
    server.stop()
    broker.retain(topic, 1)
    eventually(lambda: broker.first_offset(topic) == 14)
    broker.retain(topic, -1)
    server.start()
    await_synced_with("a", "b")


def test_a_client_that_never_closes_hides_no_failure_and_holds_up_no_exit(serve, broker, name, tmp_path):
    """librdkafka's own deadlocks come by chance. A login command that never ends blocks its closing every time."""
    config, lock = tmp_path / "kafka.properties", tmp_path / "lock"
    config.write_text(
        f"security.protocol=sasl_plaintext\nsasl.mechanism=GSSAPI\nsasl.kerberos.kinit.cmd=flock {lock} true"
    )
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        server = serve("--kafka-source", name, "--kafka-source-brokers", broker.address, "--kafka-config", config)
        eventually(lambda: "left behind" in server.log.read_text())
        server.stop()
    assert "Kafka is unavailable" in server.log.read_text()


def test_properties_come_from_a_file_and_secrets_stay_out_of_the_log(replica, tmp_path):
    config = tmp_path / "kafka.properties"
    config.write_text(
        "# SASL\r\nsecurity.protocol = sasl_plaintext\r\n"
        "sasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=hunter2\ndebug=all"
    )
    server = replica("--kafka-config", config, ready=False)
    eventually(lambda: "SASL" in (sources(server)["kafka"]["message"] or ""))
    assert "hunter2" not in server.log.read_text() + json.dumps(server.get("/v1/status"))
    for line in ("sasl.pasword=hunter2", "security.protocol=hunter2", "sasl.password hunter2", "acks=1"):
        config.write_text("\n" + line)
        error = reckon(
            "serve", "--data", tmp_path / "unused", "--kafka", "127.0.0.1:1", "--kafka-config", config, status=1
        ).stderr
        assert "line 2" in error
        assert "hunter2" not in error


def test_two_watchers_cover_for_each_other_and_one_restore_makes_one_epoch(kubernetes, replica, broker):
    with ControlPlane(controllers=True, scheduler=True) as plane:
        add_node(plane, "n1")
        watch = ("--kubeconfig", plane.kubeconfig, "--watch-timeout", "2s")
        a, b, reader = replica(*watch), replica(*watch), replica()
        with Workload(plane) as workload:
            add_pod(plane, "back", nodeName="n1")
            snapshot = plane.save_snapshot()
            delete_pod(plane, "back")
            workload.await_more()
            plane.restore_snapshot(snapshot)
        for server in (a, b):
            eventually(lambda server=server: {source["state"] for source in sources(server).values()} == {"Watching"})
        await_views_equal_list(reader, plane)
        assert {line["epoch"] for line in records(reader, "RESET") if line["object"]["kind"] == "PodList"} == {1}

        a.kill()
        add_pod(plane, "covered", nodeName="n1")
        covered = now()
        eventually(
            lambda: any(line["object"]["reason"] == "its watcher fell silent" for line in records(reader, "GAP"))
        )
        await_views_equal_list(reader, plane)

        broker.kill()
        add_pod(plane, "held", nodeName="n1")
        delete_pod(plane, "held")
        eventually(lambda: sources(b)["Pod"]["state"] == "Retrying")
        outage = now()
        broker.start()
        eventually(lambda: "held" in [line["object"]["metadata"]["name"] for line in records(reader, "DELETED")])
        await_views_equal_list(reader, plane)
        assert [reader.get(f"/v1/nodes?at={time}")["synced"] for time in (covered, outage)] == [True, False]

        b.kill()
        eventually(lambda: "Pod" in reader.get("/v1/status")["gaps"])
        assert not reader.get("/v1/status")["synced"]
        for source in reader.get("/v1/status")["gaps"]:
            reader.post(json.dumps({"type": "GAP", "object": {"source": source, "watcher": "*", "retired": True}}))
        assert reader.get("/v1/status")["synced"]


def test_replicas_grant_the_same_reservations_and_share_a_feed(replica):
    first, second = replica(), replica()
    room = json.loads(node("n"))["object"] | {"status": {"allocatable": {"cpu": "5", "pods": "99"}}}
    spec = {"containers": [{"name": "c", "resources": {"requests": {"cpu": "1"}}}]}
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "spec": spec}
        | {"metadata": {"namespace": "ml", "name": f"p{number}", "uid": f"p{number}", "resourceVersion": "1"}}
        for number in range(20)
    ]
    seq = first.post("\n".join(map(json.dumps, [room, *pods])))["seq"]
    follower = Follower(first)

    def reserve(number):
        body = json.dumps({"holder": f"h{number}", "placements": [{"task": f"p{number}", "node": "n"}]})
        return (first, second)[number % 2].call("POST", f"/v1/reservations?minSeq={seq}", body)[0]

    with ThreadPoolExecutor(20) as pool:
        assert sorted(pool.map(reserve, range(20))) == 5 * [201] + 15 * [409]
    with follower.connected(second):
        follower.read_to(seq + 5)
    assert follower.views == keyed(first.get(f"/v1/snapshot?minSeq={seq + 5}"))
    assert follower.views["nodes"]["n"]["reserved"] == {"cpu": 5000, "pods": 5}


def test_a_trim_reaches_every_replica_and_the_topic_and_a_backup_continues_from_it(replica, broker, name, tmp_path):
    trimmer, other = replica("--retain", "3s", "--trim-kafka"), replica()
    for number in range(20):
        trimmer.post(node(f"old{number}"))
    seq = trimmer.post(node("newer"))["seq"]
    trimmer.post(node("newer", 2))
    for server in (trimmer, other):
        eventually(lambda server=server: server.get("/v1/status")["firstSeq"] > seq)
    eventually(lambda: broker.first_offset(f"reckon.{name}") > 20)
    trimmer.stop()
    other.cli("backup", tmp_path / "backup")
    seq = other.post(node("after") + node("old3"))["seq"]

    newcomer = replica(ready=False)
    eventually(lambda: "restore a backup" in (sources(newcomer)["kafka"]["message"] or ""))
    newcomer.kill()
    shutil.rmtree(newcomer.data)
    reckon("restore", tmp_path / "backup", "--data", newcomer.data)
    newcomer.start()
    mine, theirs = (server.get(f"/v1/status?minSeq={seq}") for server in (newcomer, other))
    assert [mine[key] for key in ("logId", "seq", "digest")] == [theirs[key] for key in ("logId", "seq", "digest")]
    assert len(newcomer.names("/v1/nodes")) == 22


def test_a_replica_that_reads_a_table_and_a_trim_at_once_agrees_with_the_rest(replica, tmp_path):
    first = replica()
    owner = {"apiVersion": "example.com/v1", "kind": "Run", "name": "r", "uid": "r", "controller": True}
    pod = json.loads(node("p", ownerReferences=[owner]))["object"] | {"kind": "Pod", "status": {"phase": "Succeeded"}}
    run = json.loads(node("r"))["object"] | {"apiVersion": "example.com/v1", "kind": "Run"}
    events = [(1, "ADDED", run), (1, "DELETED", pod), (2, "ADDED", json.loads(node("n1"))["object"])]
    first.post(
        "".join(json.dumps({"time": f"2025-01-0{day}T00:00:00Z", "type": t, "object": o}) for day, t, o in events)
    )
    (tmp_path / "kinds.yaml").write_text("kinds: [{apiGroup: example.com, kind: Run}]")
    first.stop()
    first.flags += ("--job-kinds", tmp_path / "kinds.yaml")
    first.start()
    eventually(lambda: first.names("/v1/jobs") == ["r"])
    first.post(node("today"))
    trimmer = replica("--retain", "1h")
    eventually(lambda: first.get("/v1/status")["firstSeq"] > 3)
    late = replica()
    await_agreement(first, trimmer, late)
    assert late.get("/v1/jobs")["items"][0]["tasks"]["succeeded"] == 1


def test_what_is_redacted_never_reaches_the_topic(replica):
    redacting, other = replica("--redact"), replica()
    pod = json.loads(node("p"))["object"] | {
        "kind": "Pod",
        "spec": {"containers": [{"env": [{"name": "KEY", "value": "hush"}]}]},
    }
    other.get(f"/v1/status?minSeq={redacting.post(json.dumps(pod))['seq']}")
    assert '{"name":"KEY","value":""}' in other.cli("replay").stdout
