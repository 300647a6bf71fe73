"""A control plane that writes an audit log, and an incident to play on it."""

import json
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from cluster import POD_SPEC, PODS, add_node, now
from controlplane import STRATEGIC, ApiError, ControlPlane
from harness import eventually

JOBS = "/apis/batch/v1/namespaces/default/jobs"
SECRET = "c3dvcmRmaXNoLXN3b3JkZmlzaA=="
PASSWORD = "hunter2-hunter2"


@contextmanager
def audited_plane(log, rules):
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder) / "policy.json"
        policy.write_text(json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
        flags = (f"--audit-policy-file={policy}", f"--audit-log-path={log}")
        with ControlPlane(controllers=True, scheduler=True, apiserver_flags=flags) as plane:
            yield plane


def pod(name, cpu="1", labels=None, finalizers=(), **spec):
    container = POD_SPEC["containers"][0] | {"resources": {"requests": {"cpu": cpu}}}
    container["env"] = [{"name": "PGPASSWORD", "value": PASSWORD}]
    metadata = {"name": name, "labels": labels or {}, "finalizers": list(finalizers)}
    return {"metadata": metadata, "spec": POD_SPEC | {"containers": [container]} | spec}


class Incident:
    """Plays the users and the kubelets. Each of its steps ends at a quiet moment."""

    def __init__(self, plane):
        self.plane, self.client = plane, plane.client

    def steps(self):
        return [self.fill, self.refuse, self.preempt, self.drain, self.sweep, self.run_job, self.lose_node]

    def report(self, name, phase, **state):
        uid = self.client.get(f"{PODS}/{name}")["metadata"]["uid"]
        container = {"name": "main", "image": "example.com/work", "imageID": "", "ready": False, "restartCount": 0}
        status = {
            "phase": phase,
            "conditions": [{"type": "Ready", "status": str(phase == "Running")}],
            "containerStatuses": [container | {"state": state}],
        }
        self.client.patch(f"{PODS}/{name}/status", {"metadata": {"uid": uid}, "status": status}, STRATEGIC)

    def start(self, name):
        eventually(lambda: "nodeName" in self.client.get(f"{PODS}/{name}")["spec"])
        self.report(name, "Running", running={"startedAt": now()})

    def add(self, name, **options):
        self.client.post(PODS, pod(name, **options))
        self.start(name)

    def remove(self, name):
        uid = self.client.get(f"{PODS}/{name}")["metadata"]["uid"]
        self.client.delete(f"{PODS}/{name}", gracePeriodSeconds=0, preconditions={"uid": uid})

    def evict(self, name, query="", **options):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, "deleteOptions": options}
        self.client.post(f"{PODS}/{name}/eviction{query}", eviction)

    def fill(self):
        for name in ("n1", "n2"):
            add_node(self.plane, name)
            self.client.patch(f"/api/v1/nodes/{name}", {"metadata": {"labels": {"at": name}}})
        self.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "high"}, "value": 1000})
        self.client.post("/api/v1/namespaces/default/secrets", {"metadata": {"name": "key"}, "data": {"k": SECRET}})
        self.token = self.plane.kubectl("create", "token", "default").decode().strip()
        self.add("victim", cpu="60", nodeSelector={"at": "n1"})
        for name in ("drained", "deleted"):
            self.add(name, nodeSelector={"at": "n2"})
        self.add("held", finalizers=["example.com/hold"], nodeSelector={"at": "n2"})
        for name in ("swept-1", "swept-2"):
            self.add(name, labels={"sweep": "yes"}, nodeSelector={"at": "n2"})
        self.client.post(PODS, pod("swept-unbound", labels={"sweep": "yes"}, schedulerName="nobody"))
        self.client.post(PODS, pod("evicted-unbound", schedulerName="nobody"))

    def refuse(self):
        self.client.post(PODS + "?dryRun=All", pod("dry"))
        self.client.delete(f"{PODS}/victim?dryRun=All")
        self.client.delete(f"{PODS}/victim", dryRun=["All"], gracePeriodSeconds=0)
        self.client.delete(f"{PODS}?labelSelector=sweep%3Dyes&dryRun=All")
        self.client.patch("/api/v1/nodes/n1?dryRun=All", {"spec": {"unschedulable": True}})
        self.evict("victim", "?dryRun=All")
        self.evict("victim", dryRun=["All"])
        for refused in (
            lambda: self.client.post(PODS, pod("victim")),
            lambda: self.client.post(PODS, pod("invalid", cpu="-1")),
            lambda: self.client.delete(f"{PODS}/victim", preconditions={"uid": "another"}),
            lambda: self.client.post(
                f"{PODS}/victim/binding", {"metadata": {"name": "victim"}, "target": {"name": "n2"}}
            ),
        ):
            with suppress(ApiError):
                refused()
                raise AssertionError("the request was not refused")

    def preempt(self):
        self.client.post(PODS, pod("urgent", cpu="60", priorityClassName="high", nodeSelector={"at": "n1"}))
        eventually(lambda: "deletionTimestamp" in self.client.get(f"{PODS}/victim")["metadata"])
        self.remove("victim")
        self.start("urgent")

    def drain(self):
        self.plane.kubectl("cordon", "n2")
        self.evict("drained")
        self.evict("evicted-unbound")
        self.plane.kubectl("delete", "pod", "deleted", "--wait=false", "--as=alice", "--as-group=system:masters")
        self.client.delete(f"{PODS}/held", gracePeriodSeconds=0)

    def sweep(self):
        self.remove("drained")
        self.remove("deleted")
        self.client.patch(
            f"{PODS}/held", [{"op": "remove", "path": "/metadata/finalizers"}], "application/json-patch+json"
        )
        self.client.delete(f"{PODS}?labelSelector=sweep%3Dyes")
        self.remove("swept-1")

    def run_job(self):
        self.client.post(JOBS, {"metadata": {"name": "train"}, "spec": {"template": {"spec": POD_SPEC}}})
        name = eventually(lambda: self.client.get(PODS + "?labelSelector=job-name")["items"] or False)[0]["metadata"][
            "name"
        ]
        self.start(name)
        self.report(name, "Succeeded", terminated={"exitCode": 0, "startedAt": now(), "finishedAt": now()})
        eventually(lambda: "completionTime" in self.client.get(f"{JOBS}/train")["status"])

    def lose_node(self):
        self.client.delete(f"{JOBS}/train", propagationPolicy="Background")
        eventually(lambda: not self.client.get(PODS + "?labelSelector=job-name")["items"])
        self.client.delete(f"{PODS}?labelSelector=sweep%3Dyes", gracePeriodSeconds=0)
        self.client.delete("/api/v1/nodes/n2")
