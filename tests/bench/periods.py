"""A month of runs, as watch events and as a ready table for DuckDB."""

import csv
import heapq
import json
import random
import subprocess
import sys
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

import duckdb
from report import timed

START = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())
DAY = 86_400


@dataclass(frozen=True)
class Shape:
    nodes: int = 500
    gpus_per_node: int = 64
    mean_wait_seconds: int = 300
    mean_run_seconds: int = 1800
    runs_out: bool = True  # Or else the log ends with the month, and the cluster is still busy.


# The same figures as reckon gives for GPUs: hours, the peak and the waits, by namespace and day.
USAGE_SQL = f"""
WITH parts AS (
  SELECT namespace, day, gpus, greatest(bound, day * {DAY}) AS since, least(ended, (day + 1) * {DAY}) AS until
  FROM (SELECT *, unnest(range(bound // {DAY}, (ended - 1) // {DAY} + 1)) AS day FROM runs)),
changes AS (
  SELECT namespace, day, moment, sum(change) AS change FROM (
    SELECT namespace, day, since AS moment, gpus AS change FROM parts
    UNION ALL SELECT namespace, day, until, -gpus FROM parts) GROUP BY ALL),
peaks AS (
  SELECT namespace, day, max(level) AS peak FROM (
    SELECT namespace, day, sum(change) OVER (PARTITION BY namespace, day ORDER BY moment) AS level FROM changes)
  GROUP BY ALL),
hours AS (SELECT namespace, day, sum(gpus * (until - since)) AS gpu_seconds FROM parts GROUP BY ALL),
waits AS (
  SELECT namespace, bound // {DAY} AS day, count(*) AS started, quantile_disc(bound - created, [0.5, 0.95, 1]) AS waited
  FROM runs WHERE first_of_job GROUP BY ALL)
SELECT namespace, gpu_seconds, peak, coalesce(started, 0), waited
FROM hours JOIN peaks USING (namespace, day) LEFT JOIN waits USING (namespace, day) ORDER BY namespace, day
"""


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _life(chance, number, created, table, shape):
    """(second, type, object before its version, object after it) of one batch Job and its pods."""

    def uid():
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))

    team, name, job_uid = f"team-{chance.randrange(20)}", f"train-{number}", uid()
    pods, gpus = chance.choice((1, 1, 2, 4)), chance.choice((1, 1, 2, 4, 8))
    bound = created + int(chance.expovariate(1 / shape.mean_wait_seconds))
    ended = bound + 1 + int(chance.expovariate(1 / shape.mean_run_seconds))
    meta = f'"metadata":{{"namespace":"{team}","creationTimestamp":"{iso(created)}",'
    requests = json.dumps({"cpu": 4 * gpus, "memory": f"{16 * gpus}Gi", "nvidia.com/gpu": gpus})
    containers = f'"containers":[{{"name":"main","resources":{{"requests":{requests}}}}}]'
    job = f'{{"apiVersion":"batch/v1","kind":"Job",{meta}"name":"{name}","uid":"{job_uid}"'
    spec = f'}},"spec":{{"completions":{pods},"parallelism":{pods},"template":{{"spec":{{{containers}}}}}}}}}'
    yield created, "ADDED", job, spec
    owner = f'{{"apiVersion":"batch/v1","kind":"Job","name":"{name}","uid":"{job_uid}","controller":true}}'
    scheduled = f'"conditions":[{{"type":"PodScheduled","status":"True","lastTransitionTime":"{iso(bound)}"}}]'
    exited = f'"containerStatuses":[{{"state":{{"terminated":{{"exitCode":0,"finishedAt":"{iso(ended)}"}}}}}}]'
    for index in range(pods):
        pod = (
            f'{{"apiVersion":"v1","kind":"Pod",{meta}"name":"{name}-{chance.getrandbits(20):05x}","uid":"{uid()}",'
            f'"labels":{{"job-name":"{name}","controller-uid":"{job_uid}"}},"ownerReferences":[{owner}]'
        )
        placed = f'}},"spec":{{"nodeName":"gpu-{chance.randrange(shape.nodes)}",{containers}}},"status":{{{scheduled},'
        yield created, "ADDED", pod, f'}},"spec":{{{containers}}}}}'
        yield bound, "MODIFIED", pod, placed + '"phase":"Running"}}'
        yield ended, "DELETED", pod, placed + f'"phase":"Succeeded",{exited}}}}}'
        table.writerow((team, gpus, created, bound, ended, index == 0))
    yield ended, "DELETED", job, spec


def _steps(runs, days, table, shape):
    room = {"cpu": 512, "memory": "4Ti", "nvidia.com/gpu": shape.gpus_per_node, "pods": 110}
    status = json.dumps({"allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]})
    allocatable = f'}},"status":{status}}}'
    for node in range(shape.nodes):
        yield (
            0,
            "ADDED",
            f'{{"apiVersion":"v1","kind":"Node","metadata":{{"name":"gpu-{node}","uid":"{node}"',
            allocatable,
        )
    chance, due, jobs = random.Random(1), [], runs // 2
    for number in range(jobs):
        created = number * days * DAY // jobs
        for order, (second, *rest) in enumerate(_life(chance, number, created, table, shape)):
            heapq.heappush(due, (second, number, order, rest))
        while due[0][0] < created:
            second, _, _, rest = heapq.heappop(due)
            yield second, *rest
    yield from ((second, *rest) for second, _, _, rest in sorted(due) if shape.runs_out)


def write_month(runs, days, events, table, shape=None):
    """About `runs` runs. Gives their number."""
    with events.open("w") as lines, table.open("w", newline="") as rows:
        lines.writelines(
            f'{{"time":"{iso(second)}","type":"{type_}","object":{head},"resourceVersion":"{version}"{tail}}}\n'
            for version, (second, type_, head, tail) in enumerate(
                _steps(runs, days, csv.writer(rows), shape or Shape()), 1
            )
        )
    return table.read_bytes().count(b"\n")


def _connect(database):
    return duckdb.connect(database, config={"autoinstall_known_extensions": False})


def load_duckdb(database, table):
    with _connect(database) as connection:
        names = ["namespace", "gpus", "created", "bound", "ended", "first_of_job"]
        connection.execute(f"CREATE TABLE runs AS FROM read_csv(?, header = false, names = {names})", [str(table)])


def ask_duckdb(database):
    """From a process that has just started. Gives the seconds from opening the file, and the rows."""
    return json.loads(subprocess.check_output([sys.executable, "-B", __file__, database]))


def as_duckdb_rows(usage):
    return [
        [
            item["group"]["namespace"],
            round(item["gpuHours"] * 3600),
            item["peak"]["nvidia.com/gpu"],
            item["waits"]["count"],
            item["waits"]["max"],
        ]
        for item in usage["items"]
    ]


if __name__ == "__main__":
    answer = []
    seconds = timed(lambda: answer.extend(_connect(sys.argv[1]).execute(USAGE_SQL).fetchall()))
    print(json.dumps([seconds, [[*row[:4], row[4] and row[4][2]] for row in answer]]))
