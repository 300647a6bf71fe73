"""Ingest, disk and a past point, beside what else could keep the events."""

import json
import os
import random
import statistics
import subprocess

import clickhouse
from bench import TOOL, bytes_under, post_file
from peers import Postgres, load_etcd
from report import timed


def rows(bench, copies):
    halves = [bench.folder / f"rows-{half}" for half in range(2)]
    whole = bench.file("rows", "copies", copies, "growing", "rows")
    subprocess.run(["split", "-n", "l/2", "-d", "-a", "1", whole, bench.folder / "rows-"], check=True)
    whole.unlink()
    return halves


def ingest(bench):
    lines, halves = bench.file("lines", "copies", bench.plan.copies, "growing", "lines"), rows(bench, bench.plan.copies)
    names = ("reckon", "ClickHouse", "etcd", "PostgreSQL", "simdjson's bare parse", "refolding the log", "a rebuild")
    times = {name: [] for name in names}
    for _ in range(bench.plan.rounds):
        os.sync()
        with bench.server() as server:
            seconds, count = post_file(server, lines)
            rebuild = timed(lambda: server.cli("rebuild"))
            server.stop()
            refold = float(subprocess.check_output([TOOL, "refold", server.data]))
        parse = float(subprocess.check_output([TOOL, "parse", lines]))
        with clickhouse.started(bench.folder / "clickhouse") as database:
            insert = database.load(lines)
            assert database.count() == count
        etcd = load_etcd(bench.folder / "etcd", lines)[0]
        with Postgres(bench.folder / "postgres").started() as postgres:
            copy = postgres.load(halves, "MAIN")[0]
        for name, value in zip(times, (seconds, insert, etcd, copy, parse, refold, rebuild), strict=True):
            times[name].append(value)
    for name, values in times.items():
        bench.report.figure(f"{count:,} events, {name}", [count / value for value in values], "events/s")
    ours, insert, etcd, copy, parse, refold, rebuild = times.values()
    bench.report.ratio("Durable ingest, against ClickHouse", insert, ours, chart=True)
    bench.report.ratio("Durable ingest, against etcd", etcd, ours, chart=True)
    bench.report.ratio("Durable ingest, against PostgreSQL", copy, ours, chart=True)
    bench.report.ratio("Refolding, against only parsing the JSON", parse, refold, chart=True)
    bench.report.ratio("A rebuild, against ingest", ours, rebuild)
    for path in (lines, *halves):
        path.unlink()


def disk(bench):
    with bench.server() as server:
        count = post_file(server, bench.recording)[1]
        server.stop()
        sizes = {"reckon, before packing": bytes_under(server.data)}
        server.start()
        bench.await_packed(server)
        server.stop()
        sizes["reckon"] = bytes_under(server.data)
    sizes["etcd"] = load_etcd(bench.folder / "etcd", bench.recording)[1]
    with Postgres(bench.folder / "postgres").started() as postgres:
        sizes["PostgreSQL"] = postgres.load(rows(bench, 1), "EXTENDED")[1]
    with clickhouse.started(bench.folder / "clickhouse") as database:
        database.load(bench.recording)
        sizes["ClickHouse"] = database.merge()
    for name, size in sizes.items():
        bench.report.figure(f"disk, {name}", size / count, "B an event")
    for name in ("ClickHouse", "etcd", "PostgreSQL"):
        bench.report.ratio(f"Less disk, against {name}", [sizes[name]], [sizes["reckon"]], chart=True)


def _past_point(bench, server, chance):
    """On a server that has just started. Gives its time, and the seconds of the start and of the query."""
    seq = chance.randint(1, server.get("/v1/cluster")["seq"])
    with server.connect() as connection:
        connection.request("GET", f"/v1/events?from={seq - 1}&limit=1")
        point = json.load(connection.getresponse())["time"]
    server.stop()
    start = timed(server.start)
    return point, start, timed(lambda: [server.raw(f"/v1/{view}?at={point}") for view in ("nodes", "jobs")])


def _load_in_parts(bench, database, *arguments):
    """The whole would be a file of gigabytes."""
    part = bench.folder / "part"
    with subprocess.Popen(bench.make(*arguments), stdout=subprocess.PIPE) as maker:
        while lines := maker.stdout.read(1 << 29) + maker.stdout.readline():
            part.write_bytes(lines)
            database.load(part)
    part.unlink()
    database.merge()


def past(bench):
    copies, chance = bench.plan.churn_copies, random.Random(1)
    with (
        bench.server() as long,
        bench.server("short") as short,
        Postgres(bench.folder / "postgres").started() as postgres,
        clickhouse.started(bench.folder / "clickhouse") as database,
    ):
        count = bench.stream(long, "copies", copies, "steady", "lines")["seq"]
        bench.stream(short, "copies", max(copies // 10, 1), "steady", "lines")
        with subprocess.Popen(bench.make("copies", copies, "steady", "rows"), stdout=subprocess.PIPE) as maker:
            postgres.ask(
                postgres.TABLE.format(storage="EXTENDED"),
                postgres.COPY.format(source="STDIN"),
                "VACUUM ANALYZE",
                "CHECKPOINT",
                stdin=maker.stdout,
            )
        _load_in_parts(bench, database, "copies", copies, "steady", "lines")
        rounds = []
        for _ in range(bench.plan.points):
            point, *ours = _past_point(bench, long, chance)
            queries = (query.format(time=point) for query in (postgres.STATE_AT, postgres.STATE_AT_BY_INDEX))
            theirs = [min(postgres.seconds_for(query) for _ in range(2)) for query in queries]
            theirs.append(min(database.seconds_for(clickhouse.STATE_AT.format(time=point)) for _ in range(2)))
            rounds.append((*ours, *_past_point(bench, short, chance)[1:], *theirs))
    start, query, short_start, short_query, plain, indexed, columnar = columns = [
        list(one) for one in zip(*rounds, strict=True)
    ]
    names = (
        "start",
        "past point",
        "start, a tenth of the log",
        "past point, a tenth of the log",
        "PostgreSQL",
        "PostgreSQL, index first",
        "ClickHouse",
    )
    for name, values in zip(names, columns, strict=True):
        bench.report.figure(f"{count:,} events of churn, {name}", [1000 * value for value in values], "ms")
    bench.report.ratio("A past point, against PostgreSQL's DISTINCT ON", plain, query, chart=True)
    bench.report.ratio("The same, with its index read first", indexed, query, chart=True)
    bench.report.ratio("A past point, against ClickHouse", columnar, query, chart=True)
    for what, long_one, short_one in (("past point", query, short_query), ("start", start, short_start)):
        bench.report.ratio(
            f"{what}, 10 x the log against 1 x", [statistics.median(long_one)], [statistics.median(short_one)]
        )
