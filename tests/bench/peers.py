"""etcd and PostgreSQL, each on a folder of its own and with its default durability."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from controlplane import find_binary, free_ports
from harness import ROOT, eventually

PEERS = ROOT / "build" / "peers"


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.terminate()


def load_etcd(folder, lines):
    """Gives the seconds that it took, and the database's bytes without its write-ahead log."""
    client, peer = (f"http://127.0.0.1:{port}" for port in free_ports(2))
    command = [find_binary("etcd"), f"--data-dir={folder}", f"--initial-cluster=default={peer}"]
    command += [f"--listen-client-urls={client}", f"--advertise-client-urls={client}"]
    command += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
    command += ["--max-txn-ops=2048", "--max-request-bytes=33554432", "--quota-backend-bytes=8589934592"]
    with running(command, env={}):
        health = [find_binary("etcdctl"), f"--endpoints={client}", "endpoint", "health"]
        eventually(lambda: subprocess.run(health, capture_output=True, env={}).returncode == 0)
        seconds = float(subprocess.check_output([PEERS / "etcdload", client, lines], env={}))
    size = (folder / "member" / "snap" / "db").stat().st_size
    shutil.rmtree(folder)
    return seconds, size


class Postgres:
    TABLE = """
        DROP TABLE IF EXISTS events;
        CREATE TABLE events (
            seq bigint, time timestamptz, kind text, uid uuid, deleted bool, body jsonb COMPRESSION lz4);
        ALTER TABLE events ALTER body SET STORAGE {storage};
        CREATE INDEX ON events (uid, seq) INCLUDE (time, deleted);
    """
    COPY = r"COPY events FROM {source} (FORMAT csv, DELIMITER E'\t', QUOTE E'\x01')"
    # The latest version of each object, and of those that exist the fields that node and job sums start from.
    STATE_AT = """
        SELECT count(*), count(DISTINCT body #>> '{{spec,nodeName}}'), count(DISTINCT body #>> '{{status,phase}}')
        FROM (SELECT DISTINCT ON (uid) deleted, body FROM events WHERE time <= '{time}'
              ORDER BY uid DESC, seq DESC) latest
        WHERE NOT deleted
    """
    # The same, if the index can say which objects exist before any row is read.
    STATE_AT_BY_INDEX = """
        SELECT count(*), count(DISTINCT body #>> '{{spec,nodeName}}'), count(DISTINCT body #>> '{{status,phase}}')
        FROM (SELECT DISTINCT ON (uid) uid, seq, deleted FROM events WHERE time <= '{time}'
              ORDER BY uid DESC, seq DESC) latest,
        LATERAL (SELECT body FROM events WHERE uid = latest.uid AND seq = latest.seq LIMIT 1) whole
        WHERE NOT latest.deleted
    """

    def __init__(self, folder):
        self.folder = folder
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        # It refuses to run as root.
        self._owner = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        folder.mkdir()
        if self._owner:
            shutil.chown(folder, "nobody")
        command = [self._programs / "initdb", "--no-sync", "-U", "bench", "-E", "UTF8", "--no-locale", folder]
        subprocess.run(command, check=True, capture_output=True, **self._owner)

    @contextmanager
    def started(self):
        settings = ("listen_addresses=", "shared_buffers=2GB", "max_wal_size=8GB", "work_mem=256MB", "jit=off")
        command = [self._programs / "postgres", "-D", self.folder, "-k", self.folder, *(f"--{one}" for one in settings)]
        with running(command, **self._owner):
            eventually(lambda: subprocess.run(self.psql("SELECT"), capture_output=True).returncode == 0)
            yield self
        shutil.rmtree(self.folder)

    def psql(self, *statements):
        commands = (part for statement in statements for part in ("-c", statement))
        return [self._programs / "psql", "-XAtq", "-h", self.folder, "-U", "bench", "postgres", *commands]

    def ask(self, *statements, **options):
        return subprocess.run(self.psql(*statements), check=True, text=True, capture_output=True, **options).stdout

    def load(self, files, storage):
        """Copies the files side by side. Gives the seconds, and the table's bytes without the write-ahead log."""
        self.ask(self.TABLE.format(storage=storage), "CHECKPOINT")
        began = time.perf_counter()
        copies = [subprocess.Popen(self.psql(self.COPY.format(source=f"'{path}'"))) for path in files]
        assert not any([copy.wait() for copy in copies])
        seconds = time.perf_counter() - began
        return seconds, int(self.ask("SELECT pg_total_relation_size('events')"))

    def seconds_for(self, query):
        """By its own clock, without the start of psql."""
        return float(self.ask(r"\timing on", query).split("Time: ")[1].split()[0]) / 1000
