"""A seeded stream of training jobs on nodes of 8 GPUs, and the events of a plain first-fit scheduler that runs it."""

import heapq
import json
import random
from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

GPU = "nvidia.com/gpu"
# GPUs of each pod, pods, and how common that is.
SIZES = ((1, 1, 850), (2, 1, 50), (4, 1, 50), (8, 1, 40), (8, 2, 8), (8, 4, 2))


class Job(NamedTuple):
    """Times are in minutes. Jobs sort in the order of the queue."""

    created: int
    name: str
    gpus: int
    pods: int
    minutes: int


def make_jobs(count, nodes, seed=1):
    """They ask for about as much as the nodes have."""
    chance = random.Random(seed)
    drawn = [
        (*size[:2], 20 + int(chance.expovariate(1 / 400)))
        for size in chance.choices(SIZES, [size[2] for size in SIZES], k=count)
    ]
    span = sum(gpus * pods * minutes for gpus, pods, minutes in drawn) // (8 * nodes)
    return sorted(Job(chance.randrange(span), f"train-{number:05}", *size) for number, size in enumerate(drawn))


def first_fit(jobs, nodes):
    """Gives each job's start, and its pods' nodes. The oldest job that fits goes next."""
    used, arriving, running, lines, placed = [0] * nodes, deque(jobs), [], defaultdict(deque), {}
    while arriving or running:
        now = min(([arriving[0].created] if arriving else []) + [end for end, _ in running[:1]])
        while running and running[0][0] == now:
            job = heapq.heappop(running)[1]
            for node in placed[job][1]:
                used[node] -= job.gpus
        while arriving and arriving[0].created == now:
            lines[arriving[0].gpus, arriving[0].pods].append(arriving[0])
            arriving.popleft()
        hopeful = [line for line in lines.values() if line]
        while hopeful:
            line = min(hopeful, key=lambda line: line[0])
            job, hosts = line[0], []
            for node, taken in enumerate(used):
                hosts += [node] * min((8 - taken) // job.gpus, job.pods - len(hosts))
            if len(hosts) == job.pods:
                placed[line.popleft()] = now, hosts
                heapq.heappush(running, (now + job.minutes, job))
                for node in hosts:
                    used[node] += job.gpus
            if not line or len(hosts) < job.pods:
                hopeful.remove(line)
    return placed


def stamp(minute):
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)).strftime("%Y-%m-%dT%H:%M:%SZ")


def _steps(jobs, nodes):
    status = {"allocatable": {"cpu": 96, "pods": 110, GPU: 8}, "conditions": [{"type": "Ready", "status": "True"}]}
    for node in range(nodes):
        yield 0, "ADDED", "v1", "Node", {"name": f"gpu-{node:04}"}, {"status": status}
    for job, (start, hosts) in first_fit(jobs, nodes).items():
        shared = {"namespace": "ml", "creationTimestamp": stamp(job.created)}
        spec = {"minMember": job.pods, "queue": "gangs" if job.pods > 1 else "singles"}
        group = "scheduling.volcano.sh/v1beta1", "PodGroup", shared | {"name": job.name}, {"spec": spec}
        yield job.created, "ADDED", *group
        containers = [{"name": "main", "resources": {"requests": {"cpu": 4 * job.gpus, GPU: job.gpus}}}]
        for member, host in enumerate(hosts):
            meta = shared | {"name": f"{job.name}-{member}", "annotations": {"scheduling.k8s.io/group-name": job.name}}
            bound = {"spec": {"containers": containers, "nodeName": f"gpu-{host:04}"}}
            yield job.created, "ADDED", "v1", "Pod", meta, {"spec": {"containers": containers}}
            yield start, "MODIFIED", "v1", "Pod", meta, bound
            yield start + job.minutes, "DELETED", "v1", "Pod", meta, bound | {"status": {"phase": "Succeeded"}}
        yield start + job.minutes, "DELETED", *group


def events(jobs, nodes):
    steps = sorted(_steps(jobs, nodes), key=lambda step: step[0])
    for version, (minute, type_, api_version, kind, meta, body) in enumerate(steps, 1):
        metadata = meta | {"uid": meta["name"], "resourceVersion": str(version)}
        made = {"apiVersion": api_version, "kind": kind, "metadata": metadata} | body
        yield json.dumps({"time": stamp(minute), "type": type_, "object": made}).encode() + b"\n"
