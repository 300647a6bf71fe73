"""Replicas on a topic with three copies, whose leader dies."""

from concurrent.futures import ThreadPoolExecutor

from harness import eventually, missing, recording
from kafka import brokers, is_installed
from replicas import await_agreement, await_ready, send_until_acknowledged


def test_nothing_acknowledged_is_lost_with_the_leader(serve, tmp_path):
    if not is_installed():
        missing("Kafka is not installed: run ops/test")
    lines, progress = recording("large")[:6000], []
    with brokers(tmp_path, 3) as nodes:

        def replica():
            server = serve("--kafka", ",".join(node.address for node in nodes.values()), "--only-cluster", "default")
            await_ready(server)
            return server

        def partition(asked):
            return nodes[asked].topics()["reckon.default"].partitions[0]

        a, b = replica(), replica()
        eventually(lambda: len(partition(1).isrs) == 3)
        assert nodes[1].config("reckon.default")["min.insync.replicas"] == "2"
        leader = partition(1).leader
        with ThreadPoolExecutor() as pool:
            halves = [
                pool.submit(send_until_acknowledged, *half, progress) for half in ((a, lines[::2]), (b, lines[1::2]))
            ]
            eventually(lambda: len(progress) >= 10, pause=0.001)
            nodes[leader].kill()
            assert len(progress) < 60, "the leader was meant to die in mid-stream"
        assert [half.result() for half in halves] == [None, None] and len(progress) == 60
        assert partition(leader % 3 + 1).leader != leader

        await_agreement(a, b, replica())
        embedded = serve()
        embedded.post(b"".join(lines))
        for key in ("seq", "digest"):
            assert a.get("/v1/status")[key] == embedded.get("/v1/status")[key]
        assert b.get("/v1/verify")["ok"]
