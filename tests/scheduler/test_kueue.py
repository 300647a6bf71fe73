"""reckon's account of a real Kueue."""

from batch_systems import KUEUE, add_kueue_queue, kueue, require
from cluster import await_synced, set_phase
from controlplane import ControlPlane
from gpu_scene import GPU, Kubelets, add_gpu_node, add_priorities, gpu_pod_spec, nonzero
from harness import eventually


def submit(plane, name, queue, pods, priority="low"):
    template = {"spec": gpu_pod_spec(2, priorityClassName=priority)}
    metadata = {"name": name, "labels": {"kueue.x-k8s.io/queue-name": queue}}
    body = {"metadata": metadata, "spec": {"parallelism": pods, "completions": pods, "template": template}}
    plane.client.post("/apis/batch/v1/namespaces/default/jobs", body)


def amounts(usage, field):
    found = {resource["name"]: int(resource.get(field, 0)) for flavor in usage for resource in flavor["resources"]}
    return {name: count * (1000 if name == "cpu" else 1) for name, count in found.items() if count}


def await_quotas(server, plane, **expected):
    """Each queue has (GPUs, of which borrowed, waiting jobs), both by its own status and by reckon's sums."""

    def check():
        rows = {(row["kind"], row["name"]): row for row in server.get("/v1/quotas")["items"]}
        for name, figures in expected.items():
            own, row = plane.client.get(f"{KUEUE}/clusterqueues/{name}")["status"], rows["ClusterQueue", name]
            assert nonzero(row["used"]) == nonzero(row["reported"]) == amounts(own["flavorsReservation"], "total")
            assert nonzero(row["borrowed"]) == amounts(own["flavorsReservation"], "borrowed")
            assert row["waiting"] == own["pendingWorkloads"]
            assert (row["used"].get(GPU, 0), row["borrowed"].get(GPU, 0), row["waiting"]) == figures
            own = plane.client.get(f"{KUEUE}/namespaces/default/localqueues/{name}")["status"]
            row = rows["LocalQueue", name]
            assert nonzero(row["used"]) == nonzero(row["reported"]) == amounts(own["flavorsReservation"], "total")
            assert row["waiting"] == own["pendingWorkloads"]

    eventually(check)


def await_preemptors(server, *expected):
    """The job that lost and the job that won, for each pod that was preempted."""

    def check():
        runs = server.get("/v1/runs?cause=Preempted")["items"]
        blamed = [(run["name"].split("-")[0], by["name"]) for run in runs for by in run["by"] if by["kind"] == "Job"]
        assert len(runs) == len(blamed) and sorted(blamed) == sorted(expected)

    eventually(check)


def test_quotas_equal_the_queues_own_status_and_runs_name_the_preemptors(kubernetes, serve):
    require("kueue")
    with ControlPlane(controllers=True, scheduler=True) as plane, kueue(plane):
        kubelets, server = Kubelets(plane), serve("--kubeconfig", plane.kubeconfig)
        add_gpu_node(plane, "n", 16)
        add_priorities(plane, low=1, middle=10, high=1000)
        preemption = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}
        for name in ("a", "b"):
            add_kueue_queue(plane, name, {"cpu": 32, GPU: 4}, cohortName="all", preemption=preemption)
        await_synced(server)
        submit(plane, "base", "a", 2, "middle")
        submit(plane, "borrower", "a", 2)
        kubelets.await_running("b", 4)
        await_quotas(server, plane, a=(8, 4, 0), b=(0, 0, 0))

        submit(plane, "owner", "b", 2)
        owner = kubelets.await_running("owner", 2)
        kubelets.await_stopping(2)
        kubelets.await_running("b", 2, stop_others=True)
        await_quotas(server, plane, a=(4, 0, 1), b=(4, 0, 0))
        await_preemptors(server, *2 * [("borrower", "owner")])

        submit(plane, "urgent", "a", 2, "high")
        kubelets.await_stopping(2)
        kubelets.await_running("urgent", 2, stop_others=True)
        await_quotas(server, plane, a=(4, 0, 2), b=(4, 0, 0))
        await_preemptors(server, *2 * [("borrower", "owner"), ("base", "urgent")])

        # The quota of a pod that has succeeded comes free before its job has.
        for name, figures in zip(
            owner, ({"a": (4, 0, 2), "b": (2, 0, 0)}, {"a": (8, 4, 1), "b": (0, 0, 0)}), strict=True
        ):
            set_phase(plane, name, "Succeeded")
            await_quotas(server, plane, **figures)
