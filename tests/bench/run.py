"""usage: run.py [--quick] [--chart FILE] [--events FILE] [PART...]    The figures of docs/performance.md."""

import argparse
import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import console_pages
import gpu_cluster
import kafka_throughput
import large_senders
import periods
import training
import volcano_rate
import watch_latency
from batch_systems import is_built
from browser import start_browser
from console_page import ConsolePage
from harness import ROOT, Server, recording
from peers import PEERS, Postgres, load_etcd, running
from report import Report, timed

TOOL = ROOT / "build" / "reckon_bench"


@dataclass
class Plan:
    recording: str = "large"
    rounds: int = 5
    copies: int = 10
    churn_copies: int = 63
    points: int = 15
    nodes: int = 5000
    tasks: int = 150_000
    big_job: int = 100_000
    waiting: int = 10_000
    followers: int = 100
    seconds: int = 3
    changes: int = 1000
    senders: tuple = (16, 64)
    large_object: int = 13 << 20
    runs: int = 1_000_000
    quotas: int = 500
    jobs: int = 31_000
    volcano: tuple = ("volcano-optimized", 150, 3)  # The build, the nodes and the rounds.
    events: Path | None = None


QUICK = Plan("small", 1, 1, 1, 2, 10, 300, 200, 16, 2, 1, 20, (2,), 200_000, 2000, 4, 300, ("volcano", 6, 1))


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def resident_mib(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def bytes_under(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def post_file(server, path):
    """Gives the seconds until its events are durable and visible, and their count."""
    with socket.create_connection(("127.0.0.1", server.port)) as connection, path.open("rb") as file:
        began = time.perf_counter()
        connection.sendall(f"POST /v1/events HTTP/1.0\r\nContent-Length: {path.stat().st_size}\r\n\r\n".encode())
        connection.sendfile(file)
        reply = json.loads(connection.makefile().read().split("\n\n")[1])
        assert "error" not in reply and not reply["duplicates"], reply
        return time.perf_counter() - began, reply["accepted"]


class Bench:
    def __init__(self, folder, plan):
        self.folder, self.plan, self.report = folder, plan, Report()
        self.recording = folder / "recording.jsonl"
        self.recording.write_bytes(
            b"".join(line for line in recording(plan.recording) if b'"BOOKMARK"' not in line[:80])
        )

    def make(self, command, *arguments):
        return [TOOL, command, self.recording, *map(str, arguments)]

    def file(self, name, *arguments):
        with (self.folder / name).open("wb") as file:
            subprocess.run(self.make(*arguments), stdout=file, check=True)
        return self.folder / name

    def stream(self, server, *arguments):
        with subprocess.Popen(self.make(*arguments), stdout=subprocess.PIPE, pipesize=1 << 20) as maker:
            return server.post(iter(lambda: maker.stdout.read1(1 << 20), b""))

    @contextmanager
    def server(self, name="reckon"):
        server = Server(self.folder / name)
        try:
            yield server
        finally:
            server.kill()
            shutil.rmtree(self.folder / name)

    def rows(self, copies):
        halves = [self.folder / f"rows-{half}" for half in range(2)]
        whole = self.file("rows", "copies", copies, "growing", "rows")
        subprocess.run(["split", "-n", "l/2", "-d", "-a", "1", whole, self.folder / "rows-"], check=True)
        whole.unlink()
        return halves

    def ingest(self):
        lines, rows = self.file("lines", "copies", self.plan.copies, "growing", "lines"), self.rows(self.plan.copies)
        times = {name: [] for name in ("reckon", "etcd", "PostgreSQL", "simdjson's bare parse", "refolding the log")}
        for _ in range(self.plan.rounds):
            os.sync()
            with self.server() as server:
                seconds, count = post_file(server, lines)
                server.stop()
                refold = float(subprocess.check_output([TOOL, "refold", server.data]))
            parse = float(subprocess.check_output([TOOL, "parse", lines]))
            etcd = load_etcd(self.folder / "etcd", lines)[0]
            with Postgres(self.folder / "postgres").started() as postgres:
                copy = postgres.load(rows, "MAIN")[0]
            for name, value in zip(times, (seconds, etcd, copy, parse, refold), strict=True):
                times[name].append(value)
        for name, values in times.items():
            self.report.figure(f"{count:,} events, {name}", [count / value for value in values], "events/s")
        ours, etcd, copy, parse, refold = times.values()
        self.report.ratio("Durable ingest, against etcd", etcd, ours, chart=True)
        self.report.ratio("Durable ingest, against PostgreSQL", copy, ours, chart=True)
        self.report.ratio("Refolding, against only parsing the JSON", parse, refold, chart=True)
        for path in (lines, *rows):
            path.unlink()

    def disk(self):
        with self.server() as server:
            count = post_file(server, self.recording)[1]
            server.stop()
            sizes = {"reckon": bytes_under(server.data), "etcd": load_etcd(self.folder / "etcd", self.recording)[1]}
        with Postgres(self.folder / "postgres").started() as postgres:
            sizes["PostgreSQL"] = postgres.load(self.rows(1), "EXTENDED")[1]
        for name, size in sizes.items():
            self.report.figure(f"disk, {name}", size / count, "B an event")
        for name in ("etcd", "PostgreSQL"):
            self.report.ratio(f"Less disk, against {name}", [sizes[name]], [sizes["reckon"]], chart=True)

    def _past_point(self, server, chance):
        """On a server that has just started. Gives its time, and the seconds of the start and of the query."""
        seq = chance.randint(1, server.get("/v1/cluster")["seq"])
        with server.connect() as connection:
            connection.request("GET", f"/v1/events?from={seq - 1}&limit=1")
            point = json.load(connection.getresponse())["time"]
        server.stop()
        start = timed(server.start)
        return point, start, timed(lambda: [server.raw(f"/v1/{view}?at={point}") for view in ("nodes", "jobs")])

    def past(self):
        copies, chance = self.plan.churn_copies, random.Random(1)
        with (
            self.server() as short,
            self.server("long") as long,
            Postgres(self.folder / "postgres").started() as postgres,
        ):
            count = self.stream(short, "copies", copies, "steady", "lines")["seq"]
            self.stream(long, "copies", 10 * copies, "steady", "lines")
            with subprocess.Popen(self.make("copies", copies, "steady", "rows"), stdout=subprocess.PIPE) as maker:
                postgres.ask(
                    postgres.TABLE.format(storage="EXTENDED"),
                    postgres.COPY.format(source="STDIN"),
                    "VACUUM ANALYZE",
                    "CHECKPOINT",
                    stdin=maker.stdout,
                )
            rounds = []
            for _ in range(self.plan.points):
                point, *ours = self._past_point(short, chance)
                queries = (query.format(time=point) for query in (postgres.STATE_AT, postgres.STATE_AT_BY_INDEX))
                theirs = [min(postgres.seconds_for(query) for _ in range(2)) for query in queries]
                rounds.append((*ours, *self._past_point(long, chance)[1:], *theirs))
        start, query, long_start, long_query, plain, indexed = columns = [
            list(one) for one in zip(*rounds, strict=True)
        ]
        names = (
            "start",
            "past point",
            "start, 10 x the log",
            "past point, 10 x the log",
            "PostgreSQL",
            "PostgreSQL, index first",
        )
        for name, values in zip(names, columns, strict=True):
            self.report.figure(f"{count:,} events of churn, {name}", [1000 * value for value in values], "ms")
        self.report.ratio("A past point, against PostgreSQL's DISTINCT ON", plain, query, chart=True)
        self.report.ratio("The same, with its index read first", indexed, query, chart=True)
        for what, long_one, short_one in (("past point", long_query, query), ("start", long_start, start)):
            self.report.ratio(
                f"{what}, 10 x the log against 1 x", [statistics.median(long_one)], [statistics.median(short_one)]
            )

    def serving(self):
        def rate(url):
            output = subprocess.check_output(["wrk", "-t1", "-c64", f"-d{self.plan.seconds}s", url], text=True)
            assert "Non-2xx" not in output
            return float(re.search(r"Requests/sec:\s+(\S+)", output)[1])

        with self.server() as server:
            post_file(server, self.recording)
            paths = ("/healthz", "/v1/nodes?name=" + server.names("/v1/nodes")[-1])
            health, row = zip(
                *([rate(server.url + path) for path in paths] for _ in range(self.plan.rounds)), strict=True
            )
        self.report.figure("/healthz", list(health), "requests/s")
        self.report.figure("one node's row", list(row), "requests/s")
        self.report.ratio("one node's row against /healthz", row, health)

    def feed(self):
        lines = self.recording.read_bytes().splitlines(keepends=True)
        half, rounds = len(lines) // 2, []
        (self.folder / "rest").write_bytes(b"".join(lines[half:]))
        for _ in range(self.plan.rounds):
            with (self.folder / "synced").open("wb", buffering=0) as file:
                syncs = [timed(lambda line=line: (file.write(line), os.fdatasync(file))) for line in lines[:1000]]
            with self.server() as server:
                server.post(b"".join(lines[:half]))
                output = subprocess.check_output(
                    [TOOL, "feed", self.folder / "rest", str(server.port), str(self.plan.followers)]
                )
            rounds.append([1000 * value for value in (*map(float, output.split()), percentile(syncs, 99))])
        median, tail, sync = (list(column) for column in zip(*rounds, strict=True))
        for name, values in (
            ("POST to followers, p50", median),
            ("POST to followers, p99", tail),
            ("fdatasync, p99", sync),
        ):
            self.report.figure(name, values, "ms")
        self.report.ratio("feed's p99 against fdatasync's", tail, sync)

    def ceiling(self):
        plan = self.plan
        crowd, replaced = ("crowd", plan.nodes, plan.tasks, 30), plan.tasks // 5
        with self.server() as server:
            self.stream(server, *crowd, "populate")
            seq = self.stream(server, *crowd, "churn", 0, replaced)["seq"]
            time.sleep(plan.seconds)
            ours = resident_mib(server.process)
            self.report.figure(f"resident at {plan.tasks:,} tasks, after {seq:,} events", ours, "MiB")
            seq = self.stream(server, *crowd, "churn", replaced, 9 * replaced)["seq"]
            time.sleep(plan.seconds)
            later = resident_mib(server.process)
            self.report.figure(f"resident after {seq:,} events", later, "MiB")
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            with running(
                [PEERS / "informer", server.url + "/kube/default/now"], text=True, env={}, **pipes
            ) as informer:
                assert informer.stdout.readline() == f"SYNCED {plan.nodes + plan.tasks}\n"
                theirs = resident_mib(informer)
            self.report.figure("resident, an informer of its pods and nodes", theirs, "MiB")
            self.report.ratio("Less memory, against an informer", [theirs], [ours], chart=True)
            self.report.ratio("memory after 10 x the churn", [later], [ours])
            server.stop()
            self.report.figure("disk at the ceiling", bytes_under(server.data) / seq, "B an event")
            self.report.figure("start at the ceiling", 1000 * timed(server.start), "ms")
            self.report.figure(
                "a past point at the ceiling", 1000 * timed(lambda: server.raw(f"/v1/nodes?at={seq // 2}")), "ms"
            )
            self._schedulers(server, crowd)

    def _schedulers(self, server, crowd):
        self.stream(server, *crowd, "gangs", self.plan.waiting)
        pod = server.get("/kube/default/now/api/v1/namespaces/gangs/pods/g0-0")
        names = server.names("/v1/nodes")
        body = json.dumps({"Pod": pod, "Nodes": None, "NodeNames": random.Random(1).sample(names, len(names))})
        with server.connect() as connection:

            def call():
                connection.request("POST", "/extender/default/kube-scheduler/filter", body.encode())
                return connection.getresponse().read()

            assert len(json.loads(call())["NodeNames"]) == len(names)
            times = [1000 * timed(call) for _ in range(200 * self.plan.rounds)]
        self.report.figure(f"extender filter over {len(names):,} nodes, p99", percentile(times, 99), "ms")
        assert f"would place {self.plan.waiting} pods" in server.cli("schedule", "--dry-run").stderr
        times = [1000 * timed(lambda: server.cli("schedule", "--dry-run")) for _ in range(self.plan.rounds)]
        self.report.figure(f"schedule --dry-run of {self.plan.waiting:,} tasks", times, "ms")

    def shapes(self):
        tasks, costs = self.plan.big_job, {}
        batch = tasks // 50
        crowds = {"small": ("crowd", self.plan.nodes, tasks, 25), "large": ("crowd", 1, tasks, 2 * tasks)}
        with self.server("small") as small, self.server("large") as large:
            servers = {"small": small, "large": large}
            for name, crowd in crowds.items():
                self.stream(servers[name], *crowd, "populate")
            for number in range(self.plan.rounds):
                for what in ("churn", "touch"):
                    for name, crowd in crowds.items():
                        seconds, count = post_file(
                            servers[name], self.file("batch", *crowd, what, number * batch, batch)
                        )
                        costs.setdefault((what, name), []).append(1e6 * seconds / count)
        for what, title in (
            ("churn", f"a task's event, in one job of {tasks:,}"),
            ("touch", f"a node's event, with {tasks:,} tasks on it"),
        ):
            self.report.figure(title, costs[what, "large"], "us")
            self.report.ratio("against small jobs and nodes", costs[what, "large"], costs[what, "small"])

    def gpus(self):
        plan = self.plan
        crowd, batch, held = ("crowd", plan.nodes, plan.tasks, 30), plan.tasks // 50, 4 * plan.nodes
        with self.server("plain") as plain, self.server("gpus") as gpus:
            costs = {plain: [], gpus: []}
            for server in costs:
                self.stream(server, *crowd, "populate")
            namespaces = {job["namespace"] for job in gpus.get("/v1/jobs")["items"]}
            gpus.post(b"".join(gpu_cluster.devices_and_quotas(plan.nodes, plan.quotas, namespaces)))
            gpus.post(b"".join(gpu_cluster.holders(range(held), plan.nodes, plan.quotas, "ADDED")))
            assert len(gpus.get("/v1/devices")["items"]) == gpu_cluster.GPUS_PER_NODE * plan.nodes
            for first in range(0, plan.rounds * batch, batch):
                events = self.file("batch", *crowd, "churn", first, batch)
                for server, per_event in costs.items():
                    seconds, count = post_file(server, events)
                    per_event.append(1e6 * seconds / count)
                    with events.open("ab") as file:
                        for start, type_ in ((first, "DELETED"), (first + held, "ADDED")):
                            file.writelines(
                                gpu_cluster.holders(range(start, start + batch // 5), plan.nodes, plan.quotas, type_)
                            )
            self.report.figure("an event, with devices and quotas", costs[gpus], "us")
            self.report.ratio("against one without them", costs[gpus], costs[plain])
            self.stream(gpus, *crowd, "gangs", 8)
            gpus.post(b"".join(gpu_cluster.gang_of_claims(8)))
            for gang in ("g0", "claims"):
                path = f"/v1/explain?kind=job&namespace=gangs&name={gang}"
                times = [1000 * timed(lambda path=path: gpus.raw(path)) for _ in range(plan.rounds)]
                self.report.figure(f"explaining the gang {gang} ({gpus.get(path)['causes'][0]['code']})", times, "ms")

    def _month(self, server, name, runs, days):
        """Gives the count of its runs, and the seconds that its events took."""
        count = periods.write_month(runs, days, self.folder / "month", self.folder / f"{name}.csv")
        seconds = post_file(server, self.folder / "month")[0]
        (self.folder / "month").unlink()
        server.stop()
        return count, seconds

    def _cost_of_runs(self, what, server, ingest_seconds):
        size, seconds = map(float, subprocess.check_output([TOOL, "runs", server.data]).split())
        self.report.figure(f"runs add to the store, {what}", 100 * size / (bytes_under(server.data) - size), "%")
        self.report.figure(f"runs add to ingest, {what}", 100 * seconds / (ingest_seconds - seconds), "%")

    def usage(self):
        def fresh(server, query):
            start, replies = timed(server.start), []
            seconds = timed(lambda: replies.append(server.raw("/v1/usage?by=namespace&step=1d" + query)))
            server.stop()
            return start, seconds, json.loads(replies[0])

        with self.server() as server:
            seconds = post_file(server, self.recording)[0]
            server.stop()
            self._cost_of_runs("the recording", server, seconds)
        database, day = self.folder / "duckdb", f"&from={periods.iso(periods.DAY)}&to={periods.iso(2 * periods.DAY)}"
        with self.server("short") as short, self.server("long") as long:
            self._month(short, "short", self.plan.runs // 10, 3)
            count, seconds = self._month(long, "long", self.plan.runs, 30)
            self._cost_of_runs("the month", long, seconds)
            periods.load_duckdb(database, self.folder / "long.csv")
            rounds = []
            for _ in range(self.plan.rounds):
                start, ours, reply = fresh(long, "")
                theirs, rows = periods.ask_duckdb(database)
                assert periods.as_duckdb_rows(reply) == rows
                replay = float(subprocess.check_output([TOOL, "refold", long.data]))
                rounds.append((start, ours, theirs, replay, fresh(short, day)[1], fresh(long, day)[1]))
        _, ours, theirs, replay, short_day, long_day = columns = [list(one) for one in zip(*rounds, strict=True)]
        names = ("start", "usage", "DuckDB", "replay", "a day of 3", "a day of 30")
        for name, values in zip(names, columns, strict=True):
            self.report.figure(f"{count:,} runs, {name}", [1000 * value for value in values], "ms")
        self.report.ratio("A month's usage, against replaying it", replay, ours, chart=True)
        self.report.ratio("The same, against DuckDB", theirs, ours)
        self.report.ratio("a day's usage, 10 x the log against 1 x", long_day, short_day)

    def simulate(self):
        events = self.plan.events or self.folder / "training"
        if not self.plan.events:
            events.write_bytes(b"".join(training.events(training.make_jobs(self.plan.jobs, 150), 150)))
        with self.server() as server:
            post_file(server, events)
            recorded = server.get("/v1/simulate?patience=never")["recorded"]
            fewer = f"nodes={recorded['nodes'] * 4 // 5}"
            for query in ("patience=never", "", "packing=tight", f"{fewer}&patience=never", fewer):
                what, path = f"simulating {recorded['jobs']:,} jobs, {query or 'as it is'}", f"/v1/simulate?{query}"
                self.report.figure(
                    what, [timed(lambda path=path: server.raw(path)) for _ in range(self.plan.rounds)], "s"
                )
                waits = server.get(path)["simulated"]["waits"]
                for rank in ("p95", "max"):
                    self.report.figure(f"  wait, {rank}", (waits[rank] or 0) / 3600, "h")

    def console(self):
        month, events = 30 * periods.DAY, self.folder / "busy-month.jsonl"
        shape = periods.Shape(self.plan.nodes, 16, 7200, periods.DAY, runs_out=False)
        # 100,000 jobs in a full run, which have two pods on average.
        periods.write_month(self.plan.runs // 5, 30, events, self.folder / "busy-month.csv", shape)
        with self.server() as server, start_browser() as driver:
            post_file(server, events)
            events.unlink()
            page, chance = ConsolePage(driver), random.Random(1)
            page.emulate()
            for name, query in console_pages.pages_at(server, month // 3).items():
                whole = query | {"last": "30d"}
                rounds = range(min(self.plan.rounds, 3))
                # The server has not worked out any of these points before.
                points = [{"at": periods.iso(chance.randrange(month // 3, month))} for _ in rounds]
                for when, places in (("live", [whole for _ in rounds]), ("past", [whole | at for at in points])):
                    times = [console_pages.until_usable(page, server, place) for place in places]
                    self.report.figure(f"console, {name}, {when}, until usable", times, "ms")
            for name in ("overview", "jobs"):
                page.open(server, f"page={name}&last=30d")
                frames = console_pages.drag_frames(page)
                for rank in (50, 95):
                    self.report.figure(f"console, {name}, a frame of a drag, p{rank}", percentile(frames, rank), "ms")
                self.report.figure(f"console, {name}, the longest frame of a drag", max(frames), "ms")

    def senders(self):
        for shape, body in large_senders.shapes(self.plan.large_object):
            for count in self.plan.senders:
                with self.server() as server:
                    peak, statuses = large_senders.peak_mib(server, body, count)
                self.report.figure(f"peak resident, {count} senders of {shape} {dict(Counter(statuses))}", peak, "MiB")

    def watch(self):
        times = watch_latency.run(self.folder / "watch", self.plan.changes)
        for rank in (50, 99):
            self.report.figure(f"API server's reply to visible, p{rank}", percentile(times, rank), "ms")

    def volcano(self):
        build, nodes, rounds = self.plan.volcano
        if not is_built(build):
            return print("Volcano is not built, so its rate is not measured: run ops/bench volcano.")
        rates = volcano_rate.run(self.folder, build, nodes, rounds)
        self.report.figure(f"Volcano alone on {nodes} nodes", rates["alone"], "pods/s")
        for setting, what in (("shipped", "the shipped setting"), ("predicate", "the predicate")):
            self.report.figure(f"Volcano with {what}", rates[setting], "pods/s")
            self.report.ratio("against Volcano alone", rates[setting], rates["alone"][: len(rates[setting])])

    def kafka(self):
        events = self.recording.read_bytes()
        embedded, through, catch_up = kafka_throughput.run(self.folder / "kafka", events, self.plan.rounds)
        for what, times in (("ingest through Kafka", through), ("start and catch-up from Kafka", catch_up)):
            self.report.figure(what, [events.count(b"\n") / seconds for seconds in times], "events/s")
            self.report.ratio("against embedded ingest", embedded, times)


PARTS = (
    "ingest",
    "disk",
    "past",
    "serving",
    "feed",
    "ceiling",
    "shapes",
    "gpus",
    "usage",
    "simulate",
    "console",
    "senders",
    "watch",
    "kafka",
    "volcano",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this SVG file")
    parser.add_argument("--events", type=Path, help="a file of events for the part simulate to play")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        bench = Bench(Path(folder), replace(QUICK if options.quick else Plan(), events=options.events))
        for part in options.parts or PARTS:
            getattr(bench, part)()
    if options.chart:
        options.chart.write_text(bench.report.svg())


if __name__ == "__main__":
    main()
