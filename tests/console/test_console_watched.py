"""The console of a server that watches a real API server and kube-scheduler."""

from cluster import POD_SPEC, PODS, add_node, add_pod, await_synced, delete_pod, set_phase
from controlplane import ControlPlane
from harness import eventually

NAMES = "tbody td.main .name"
WHOLE_NODE = [{"name": "main", "image": "example.com/work", "resources": {"requests": {"cpu": "64"}}}]


def add_job_with_its_pod(plane, name, **spec):
    """No controller runs."""
    spec = POD_SPEC | {"containers": WHOLE_NODE, "tolerations": [{"operator": "Exists"}]} | spec
    job = {"metadata": {"name": name}, "spec": {"template": {"spec": spec}}}
    uid = plane.client.post("/apis/batch/v1/namespaces/default/jobs", job)["metadata"]["uid"]
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": True}
    plane.client.post(PODS, {"metadata": {"name": name + "-0", "ownerReferences": [owner]}, "spec": spec})
    return uid


def await_pod(plane, name, part, field):
    eventually(lambda: plane.client.get(f"{PODS}/{name}")[part][field])


def test_a_preemption_and_a_gap(kubernetes, serve, page):
    with ControlPlane(scheduler=True) as plane:
        server = serve("--kubeconfig", plane.kubeconfig)
        await_synced(server)
        plane.client.post("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "high"}, "value": 100})
        add_node(plane, "only")
        page.open(server)
        add_job_with_its_pod(plane, "patient")
        await_pod(plane, "patient-0", "spec", "nodeName")
        set_phase(plane, "patient-0", "Running")
        page.shows("#totals", "64 of 64")
        page.lists("#state", ["Live"])

        winner = add_job_with_its_pod(plane, "urgent", priorityClassName="high")
        await_pod(plane, "patient-0", "metadata", "deletionTimestamp")
        page.shows("#waits", "default/urgent")
        delete_pod(plane, "patient-0")
        page.click("nav a", "Jobs")
        page.choose("[name=cause]", "Preempted")
        page.lists(NAMES, ["patient"])
        page.click(NAMES)
        page.click("#preemptions a", "default/urgent")
        assert page.place["uid"] == winner
        page.click("#pods a", "only")
        page.shows("#pods", "patient-0", "urgent-0", "Preempted")

        plane.stop_apiserver(grace=0)
        page.lists("#state", ["Not synced"])
        page.shows("#notices", "may be missing")
        in_gap = server.get("/v1/status")
        plane.start_apiserver()
        add_pod(plane, "afterwards")
        await_synced(server)
        page.lists("#state", ["Live"])
        page.shows("#capacity .legend", "not synced")
        page.click("nav a", "Usage")
        page.shows("#usage", "reckon was not synced")
        page.open(server, f"at={in_gap['seq']}")
        page.lists("#state", ["Not synced"])
