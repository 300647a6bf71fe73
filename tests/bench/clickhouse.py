"""ClickHouse, embedded by its makers' chdb. It opens no socket."""

import shutil
import time
from contextlib import closing, contextmanager

import chdb

# In this order an object's versions are neighbours, which compresses best. A repeat is dropped at the next merge.
TABLE = """
    CREATE TABLE bench.events (
        kind LowCardinality(String), uid String CODEC(ZSTD(3)), version UInt64 CODEC(Delta, ZSTD(3)),
        time DateTime64(6, 'UTC') CODEC(Delta, ZSTD(3)), deleted Bool,
        node LowCardinality(String), phase LowCardinality(String), line String CODEC(ZSTD(3)))
    ENGINE = ReplacingMergeTree ORDER BY (kind, uid, version) SETTINGS fsync_after_insert = 1
"""
FIELDS = """Tuple(time String, type String, object Tuple(
    kind String, metadata Tuple(uid String, resourceVersion String), spec Tuple(nodeName String),
    status Tuple(phase String)))"""
INSERT = """
    INSERT INTO bench.events
    SELECT e.object.kind, e.object.metadata.uid, toUInt64(e.object.metadata.resourceVersion),
           parseDateTime64BestEffort(e.time, 6), e.type = 'DELETED', e.object.spec.nodeName, e.object.status.phase, line
    FROM (SELECT line, JSONExtract(line, '{fields}') AS e FROM file('{path}', LineAsString))
    SETTINGS max_insert_threads = 2
"""
# What Postgres.STATE_AT asks, from columns that were filled for it when the events came.
STATE_AT = """
    SELECT count(), uniqExact(latest.2), uniqExact(latest.3)
    FROM (SELECT argMax((deleted, node, phase), version) AS latest FROM bench.events
          WHERE time <= parseDateTime64BestEffort('{time}', 6) GROUP BY uid)
    WHERE NOT latest.1
"""


class ClickHouse:
    def __init__(self, connection):
        self._connection = connection
        self.ask("CREATE DATABASE bench")
        self.ask(TABLE)

    def ask(self, query):
        return str(self._connection.query(query, "CSV")).strip()

    def seconds_for(self, query):
        began = time.perf_counter()
        self.ask(query)
        return time.perf_counter() - began

    def load(self, lines):
        """Gives the seconds until they are durable."""
        return self.seconds_for(INSERT.format(fields=FIELDS, path=lines))

    def count(self):
        return int(self.ask("SELECT count() FROM bench.events"))

    def merge(self):
        """Gives the table's bytes once it is one part."""
        self.ask("OPTIMIZE TABLE bench.events FINAL")
        return int(self.ask("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'events'"))


@contextmanager
def started(folder):
    with closing(chdb.connect(str(folder))) as connection:
        yield ClickHouse(connection)
    shutil.rmtree(folder)
