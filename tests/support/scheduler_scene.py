"""A watched control plane with a stock scheduler. The tests of one file share it, and each has nodes of its own."""

import json
import secrets
import subprocess

import pytest
import yaml
from cluster import await_synced, direct, install_crd, now, write_kubeconfig
from controlplane import ControlPlane
from harness import RECKON, ROOT, Server, eventually

GPU = "nvidia.com/gpu"
GROUPS = "/apis/scheduling.volcano.sh/v1beta1/namespaces/default/podgroups"
WRAPPERS = "/apis/mcad.ibm.com/v1beta1/namespaces/default/appwrappers"
TFJOBS = "/apis/kubeflow.org/v1/namespaces/default/tfjobs"
JOBS = "/apis/batch/v1/namespaces/default/jobs"


@pytest.fixture(scope="module")
def plane(kubernetes):
    with ControlPlane() as plane:
        install_crd(plane, "scheduling.volcano.sh", "v1beta1", "PodGroup")
        install_crd(plane, "mcad.ibm.com", "v1beta1", "AppWrapper")
        install_crd(plane, "kubeflow.org", "v1", "TFJob")
        plane.client.post("/api/v1/namespaces", {"metadata": {"name": "ses"}})
        for name in ("rbac.yaml", *(f"components/{part}/rbac.yaml" for part in ("schedule", "bind", "reap"))):
            plane.kubectl("apply", "-f", str(ROOT / "ops" / "kubernetes" / name))
        yield plane


def kubeconfig_of(plane, account):
    token = plane.kubectl("create", "token", account, "-n", "reckon").decode().strip()
    return write_kubeconfig(plane.dir / f"{account}.conf", direct(plane), {"token": token})


@pytest.fixture(scope="module")
def watcher(plane, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("watcher"), "--kubeconfig", kubeconfig_of(plane, "reckon"))
    await_synced(server)
    config = yaml.safe_load((ROOT / "ops/kubernetes/kube-scheduler.yaml").read_text().replace("7420", str(server.port)))
    plane.start_scheduler(config)
    yield server
    server.kill()


class Scene:
    """Plays the operators and kubelets."""

    def __init__(self, plane, server, spawn):
        self.plane, self.client, self.server, self.spawn = plane, plane.client, server, spawn
        self.id = "s" + secrets.token_hex(3)
        self._kubeconfig = kubeconfig_of(plane, "reckon-schedule")

    def schedule(self, *more):
        flags = ["--server", self.server.url, "--kubeconfig", self._kubeconfig, "--scheduler-name", self.id, *more]
        return self.spawn([RECKON, "schedule", *flags], stderr=subprocess.DEVNULL)

    def reap(self, *flags, grace="1s"):
        flags = ("--kubeconfig", kubeconfig_of(self.plane, "reckon-reap"), "--grace", grace, *flags)
        return self.server.cli("reap", *flags).stdout.replace(self.id + "-", "")

    def node(self, name, gpus):
        room = {"cpu": "64", "memory": "512Gi", "pods": "110", GPU: str(gpus)}
        status = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
        metadata = {"name": f"{self.id}-{name}", "labels": {"scene": self.id, "name": name}}
        self.client.post("/api/v1/nodes", {"metadata": metadata, "status": status})
        return metadata["name"]

    def make(self, path, kind, name, spec, **metadata):
        api_version = "/".join(path.split("/")[2:4])
        metadata["name"] = f"{self.id}-{name}"
        made = self.client.post(path, {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
        reference = {"apiVersion": api_version, "kind": kind, "name": metadata["name"], "controller": True}
        return [reference | {"uid": made["metadata"]["uid"]}]

    def group(self, name, size):
        self.make(GROUPS, "PodGroup", name, {"minMember": size})

    def job(self, name, **metadata):
        template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "c", "image": "example.com/work"}]}}
        return self.make(JOBS, "Job", name, {"template": template}, **metadata)

    def pod(self, name, gpus=1, group=None, metadata=None, namespace="default", **spec):
        container = {"name": "c", "image": "example.com/work", "resources": {"limits": {GPU: str(gpus)}}}
        spec = {"schedulerName": self.id, "nodeSelector": {"scene": self.id}, "containers": [container]} | spec
        metadata = {"name": f"{self.id}-{name}"} | (metadata or {})
        if group:
            metadata["annotations"] = {"scheduling.k8s.io/group-name": f"{self.id}-{group}"}
        pod = self.client.post(f"/api/v1/namespaces/{namespace}/pods", {"metadata": metadata, "spec": spec})
        return pod["metadata"]["uid"]

    def path(self, name):
        return f"/api/v1/namespaces/default/pods/{self.id}-{name}"

    def succeed(self, name):
        ended = {"name": "c", "image": "i", "imageID": "", "ready": False, "restartCount": 0}
        ended["state"] = {"terminated": {"exitCode": 0, "finishedAt": now()}}
        self.client.patch(self.path(name) + "/status", {"status": {"phase": "Succeeded", "containerStatuses": [ended]}})

    def delete(self, name):
        self.client.delete(self.path(name), gracePeriodSeconds=0)

    def node_of(self, name):
        return self.client.get(self.path(name))["spec"].get("nodeName", "").removeprefix(self.id + "-")

    def await_bound(self, name):
        return eventually(lambda: self.node_of(name) or False)

    def await_told(self, name, text):
        def check():
            pod = self.client.get(self.path(name))
            (condition,) = pod["status"]["conditions"]
            assert (condition["type"], condition["status"]) == ("PodScheduled", "False")
            assert text in condition["message"].replace(self.id + "-", "") and "nodeName" not in pod["spec"]

        eventually(check)

    def reserve(self, holder, placements):
        body = json.dumps({"holder": holder, "placements": [{"task": t, "node": n} for t, n in placements.items()]})

        def attempt():
            status, reply = self.server.call("POST", "/v1/reservations", body)
            assert status == 201, reply
            return reply["id"]

        return eventually(attempt)


@pytest.fixture
def scene(plane, watcher, spawn):
    return Scene(plane, watcher, spawn)
