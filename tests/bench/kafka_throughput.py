"""A benchmark: ingest and catch-up through Kafka, beside the embedded path."""

from harness import Server, eventually
from kafka import Broker
from report import timed

# The broker's Java needs a few rounds to warm up.
WARM_UP_ROUNDS = 2


def one_round(folder, broker, name, events):
    servers = []

    def start(*flags):
        servers.append(Server(folder / f"{name}-{len(servers)}", *flags, cluster=name))
        return servers[-1]

    try:
        embedded = start()
        kafka = ("--kafka", broker.address, "--only-cluster", name)
        broker.create(f"reckon.{name}")
        replica = start(*kafka)
        eventually(lambda: replica.call("GET", "/readyz")[0] == 200)
        ingests = [timed(lambda server=server: server.post(events)) for server in (embedded, replica)]
        caught_up = f"/v1/cluster?minSeq={replica.get('/v1/cluster')['seq']}&timeout=5m"
        return *ingests, timed(lambda: start(*kafka).get(caught_up))
    finally:
        for server in servers:
            server.kill()


def run(folder, events, rounds):
    """Gives the seconds of each round: embedded, through Kafka, and to catch up."""
    folder.mkdir()
    broker = Broker(folder)
    try:
        warm_up = WARM_UP_ROUNDS if rounds > 1 else 0
        times = [one_round(folder, broker, f"round{number}", events) for number in range(warm_up + rounds)]
        return zip(*times[warm_up:], strict=True)
    finally:
        broker.kill()
