"""A real broker, from ops/kafka, and what an operator can do to it."""

import os
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import flatbuffers
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic
from controlplane import free_ports
from harness import ROOT, eventually


class Broker:
    def __init__(self, folder, membership=None):
        """`membership` has the variables of ops/kafka that make it one of several."""
        self._membership = membership or {}
        self.folder, (self.port, self.scram_port), self.password = folder, free_ports(2), secrets.token_hex(8)
        self.address = f"127.0.0.1:{self.port}"
        self._settings = {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 500}
        self.start()

    def start(self):
        with (self.folder / "broker.log").open("ab") as log:
            command = [ROOT / "ops" / "kafka", str(self.port), self.folder / "broker"]
            env = os.environ | {"SCRAM_PORT": str(self.scram_port), "SCRAM_PASSWORD": self.password} | self._membership
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env)
        self.admin = AdminClient(self._settings)
        eventually(self._answers, timeout=180)

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError((self.folder / "broker.log").read_text()[-2000:])
        try:
            return bool(self.admin.list_topics(timeout=1).brokers)
        except KafkaException:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def topics(self):
        return self.admin.list_topics(timeout=30).topics

    def create(self, topic, partitions=1, **config):
        config = {"retention.ms": "-1"} | {name.replace("_", "."): value for name, value in config.items()}
        self.admin.create_topics([NewTopic(topic, partitions, 1, config=config)])[topic].result()
        eventually(lambda: topic in self.topics())

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        eventually(lambda: topic not in self.topics())

    def config(self, topic):
        (result,) = self.admin.describe_configs([ConfigResource("topic", topic)]).values()
        return {name: entry.value for name, entry in result.result().items()}

    def retain(self, topic, millis):
        (result,) = self.admin.alter_configs([ConfigResource("topic", topic, {"retention.ms": str(millis)})]).values()
        result.result()

    def first_offset(self, topic):
        with closing(Consumer(self._settings | {"group.id": "test"})) as consumer:
            return consumer.get_watermark_offsets(TopicPartition(topic, 0), timeout=30)[0]

    def produce(self, topic, values, partitions=1):
        producer = Producer(self._settings)
        for number, value in enumerate(values):
            producer.produce(topic, value, partition=number % partitions)
        assert producer.flush(60) == 0

    def transactional_producer(self):
        producer = Producer(self._settings | {"transactional.id": secrets.token_hex(4)})
        producer.init_transactions(60)
        return producer


@contextmanager
def brokers(folder, count):
    """One cluster, by node id. They start side by side, since none answers before most are up."""
    shared = {"CONTROLLER_PORTS": " ".join(map(str, free_ports(count))), "CLUSTER_ID": secrets.token_hex(10) + "AA"}
    nodes = range(1, count + 1)
    with ExitStack() as stack:

        def start(node):
            (folder / f"kafka-{node}").mkdir()
            broker = Broker(folder / f"kafka-{node}", shared | {"NODE_ID": str(node)})
            stack.callback(broker.kill)
            return broker

        with ThreadPoolExecutor(count) as pool:
            started = dict(zip(nodes, pool.map(start, nodes), strict=True))
        eventually(lambda: len(started[1].admin.list_topics(timeout=30).brokers) == count)
        yield started


def is_installed():
    return os.path.isdir(os.environ.get("KAFKA_LIBS", ""))


def message(body, format_version=1):
    """An ADDED message, written from docs/kafka.md without reckon's code."""
    builder = flatbuffers.Builder()
    type_name, body_bytes = builder.CreateString("ADDED"), builder.CreateByteVector(body)
    builder.StartObject(12)
    builder.PrependUint16Slot(0, format_version, 0)
    builder.PrependInt64Slot(4, 1_772_442_000 * 10**9, 0)
    builder.PrependUOffsetTRelativeSlot(5, type_name, 0)
    builder.PrependUOffsetTRelativeSlot(11, body_bytes, 0)
    builder.Finish(builder.EndObject(), file_identifier=b"RKON")
    return bytes(builder.Output())
