"""Watch events for small clusters, each at a number of seconds after START."""

import itertools
import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
GPU = "nvidia.com/gpu"
_versions = itertools.count(1)


def time_at(second):
    return (START + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")


def event(second, api_version, kind, name, *, uid=None, created=None, gone=False, meta=None, **rest):
    metadata = {"name": name, "uid": uid or name, "resourceVersion": str(next(_versions))}
    metadata |= {"creationTimestamp": time_at(second if created is None else created)} | (meta or {})
    body = {"apiVersion": api_version, "kind": kind, "metadata": metadata} | rest
    return json.dumps({"time": time_at(second), "type": "DELETED" if gone else "MODIFIED", "object": body}) + "\n"


def node_at(second, name, cpu=8, gpus=None, labels=None, ready=True, cordoned=False):
    room = {"cpu": cpu, "pods": 110} | ({} if gpus is None else {GPU: gpus})
    status = {"allocatable": room, "conditions": [{"type": "Ready", "status": str(ready)}]}
    spec = {"unschedulable": cordoned}
    return event(second, "v1", "Node", name, created=0, meta={"labels": labels or {}}, spec=spec, status=status)


def pod_at(second, name, node=None, cpu=1, gpus=0, phase=None, job=None, namespace="ml", labels=None, **options):
    """`job` is the name and UID of a batch Job."""
    meta = {"namespace": namespace, "labels": labels or {}}
    if job:
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job[0], "uid": job[1], "controller": True}
        meta["ownerReferences"] = [owner]
    spec = {"nodeName": node, "containers": [{"name": "main", "resources": {"requests": {"cpu": cpu, GPU: gpus}}}]}
    status = {"phase": phase or ("Running" if node else "Pending")}
    return event(second, "v1", "Pod", name, meta=meta, spec=spec, status=status, **options)


def job_at(second, name, ended=None, namespace="ml", labels=None, **options):
    """`ended` is Complete or Failed."""
    spec = {"template": {"spec": {"containers": [{"name": "main"}]}}}
    status = {"conditions": [{"type": ended, "status": "True"}] if ended else []}
    meta = {"namespace": namespace, "labels": labels or {}}
    return event(second, "batch/v1", "Job", name, meta=meta, spec=spec, status=status, **options)
