"""Questions about long periods."""

import json
import random
import subprocess

import console_pages
import periods
import training
from bench import TOOL, bytes_under, percentile, post_file
from browser import start_browser
from console_page import ConsolePage
from report import timed


def _month(bench, server, name, runs, days):
    """Gives the count of its runs, and the seconds that its events took."""
    count = periods.write_month(runs, days, bench.folder / "month", bench.folder / f"{name}.csv")
    seconds = post_file(server, bench.folder / "month")[0]
    (bench.folder / "month").unlink()
    server.stop()
    return count, seconds


def _cost_of_runs(bench, what, server, ingest_seconds):
    size, seconds = map(float, subprocess.check_output([TOOL, "runs", server.data]).split())
    bench.report.figure(f"runs add to the store, {what}", 100 * size / (bytes_under(server.data) - size), "%")
    bench.report.figure(f"runs add to ingest, {what}", 100 * seconds / (ingest_seconds - seconds), "%")


def usage(bench):
    def fresh(server, query):
        start, replies = timed(server.start), []
        seconds = timed(lambda: replies.append(server.raw("/v1/usage?by=namespace&step=1d" + query)))
        server.stop()
        return start, seconds, json.loads(replies[0])

    with bench.server() as server:
        seconds = post_file(server, bench.recording)[0]
        server.stop()
        _cost_of_runs(bench, "the recording", server, seconds)
    database, day = bench.folder / "duckdb", f"&from={periods.iso(periods.DAY)}&to={periods.iso(2 * periods.DAY)}"
    with bench.server("short") as short, bench.server("long") as long:
        _month(bench, short, "short", bench.plan.runs // 10, 3)
        count, seconds = _month(bench, long, "long", bench.plan.runs, 30)
        _cost_of_runs(bench, "the month", long, seconds)
        periods.load_duckdb(database, bench.folder / "long.csv")
        rounds = []
        for _ in range(bench.plan.rounds):
            start, ours, reply = fresh(long, "")
            theirs, rows = periods.ask_duckdb(database)
            assert periods.as_duckdb_rows(reply) == rows
            replay = float(subprocess.check_output([TOOL, "refold", long.data]))
            rounds.append((start, ours, theirs, replay, fresh(short, day)[1], fresh(long, day)[1]))
    _, ours, theirs, replay, short_day, long_day = columns = [list(one) for one in zip(*rounds, strict=True)]
    names = ("start", "usage", "DuckDB", "replay", "a day of 3", "a day of 30")
    for name, values in zip(names, columns, strict=True):
        bench.report.figure(f"{count:,} runs, {name}", [1000 * value for value in values], "ms")
    bench.report.ratio("A month's usage, against replaying it", replay, ours, chart=True)
    bench.report.ratio("The same, against DuckDB", theirs, ours)
    bench.report.ratio("a day's usage, 10 x the log against 1 x", long_day, short_day)


def simulate(bench):
    events = bench.plan.events or bench.folder / "training"
    if not bench.plan.events:
        events.write_bytes(b"".join(training.events(training.make_jobs(bench.plan.jobs, 150), 150)))
    with bench.server() as server:
        post_file(server, events)
        recorded = server.get("/v1/simulate?patience=never")["recorded"]
        fewer = f"nodes={recorded['nodes'] * 4 // 5}"
        for query in ("patience=never", "", "packing=tight", f"{fewer}&patience=never", fewer):
            what, path = f"simulating {recorded['jobs']:,} jobs, {query or 'as it is'}", f"/v1/simulate?{query}"
            bench.report.figure(
                what, [timed(lambda path=path: server.raw(path)) for _ in range(bench.plan.rounds)], "s"
            )
            waits = server.get(path)["simulated"]["waits"]
            for rank in ("p95", "max"):
                bench.report.figure(f"  wait, {rank}", (waits[rank] or 0) / 3600, "h")


def console(bench):
    month, events = 30 * periods.DAY, bench.folder / "busy-month.jsonl"
    shape = periods.Shape(bench.plan.nodes, 16, 7200, periods.DAY, runs_out=False)
    # 100,000 jobs in a full run, which have two pods on average.
    periods.write_month(bench.plan.runs // 5, 30, events, bench.folder / "busy-month.csv", shape)
    with bench.server() as server, start_browser() as driver:
        post_file(server, events)
        events.unlink()
        page, chance = ConsolePage(driver), random.Random(1)
        page.emulate()
        for name, query in console_pages.pages_at(server, month // 3).items():
            whole = query | {"last": "30d"}
            rounds = range(min(bench.plan.rounds, 3))
            # The server has not worked out any of these points before.
            points = [{"at": periods.iso(chance.randrange(month // 3, month))} for _ in rounds]
            for when, places in (("live", [whole for _ in rounds]), ("past", [whole | at for at in points])):
                times = [console_pages.until_usable(page, server, place) for place in places]
                bench.report.figure(f"console, {name}, {when}, until usable", times, "ms")
        for name in ("overview", "jobs"):
            page.open(server, f"page={name}&last=30d")
            frames = console_pages.drag_frames(page)
            for rank in (50, 95):
                bench.report.figure(f"console, {name}, a frame of a drag, p{rank}", percentile(frames, rank), "ms")
            bench.report.figure(f"console, {name}, the longest frame of a drag", max(frames), "ms")
