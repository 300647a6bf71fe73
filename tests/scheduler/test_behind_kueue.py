"""`reckon schedule` places what a real Kueue admits. No other scheduler runs."""

from batch_systems import add_kueue_queue, kueue, require
from cluster import await_synced, set_phase
from controlplane import ControlPlane
from gpu_scene import GPU, Kubelets, add_gpu_node, add_priorities, gpu_pod_spec
from harness import RECKON, eventually

JOBS = "/apis/batch/v1/namespaces/default/jobs"


def test_kueue_does_the_quotas_and_preemption_and_reckon_the_placing(kubernetes, serve, spawn):
    require("kueue")
    with ControlPlane(controllers=True) as plane, kueue(plane):
        kubelets, server = Kubelets(plane), serve("--kubeconfig", plane.kubeconfig)

        def queue_job(name, priority):
            template = {"spec": gpu_pod_spec(4, priorityClassName=priority, schedulerName="reckon")}
            metadata = {"name": name, "labels": {"kueue.x-k8s.io/queue-name": "team"}}
            spec = {"parallelism": 2, "completions": 2, "template": template}
            plane.client.post(JOBS, {"metadata": metadata, "spec": spec})

        for name in ("a", "b"):
            add_gpu_node(plane, name, 4)
        add_priorities(plane, low=1, high=1000)
        add_kueue_queue(plane, "team", {"cpu": 32, GPU: 8}, preemption={"withinClusterQueue": "LowerPriority"})
        await_synced(server)
        spawn([RECKON, "schedule", "--server", server.url, "--kubeconfig", plane.kubeconfig])
        queue_job("victim", "low")
        assert sorted(kubelets.await_running("victim", 2).values()) == ["a", "b"]

        queue_job("urgent", "high")
        kubelets.await_stopping(2)
        assert not kubelets.look()[0]
        urgent = kubelets.await_running("urgent", 2, stop_others=True)
        assert sorted(urgent.values()) == ["a", "b"]

        add_gpu_node(plane, "beyond-the-quota", 8)
        eventually(lambda: server.get("/v1/explain?kind=job&name=victim")["causes"][0]["code"] == "WaitsForQuota")
        for pod in urgent:
            set_phase(plane, pod, "Succeeded")
        kubelets.await_running("victim", 2)

        def simulation_knows_both_jobs_and_the_preemption():
            reply = server.get("/v1/simulate")
            assert (reply["simulated"]["jobs"], reply["simulated"]["neverStarted"]) == (2, 0)
            assert [note["count"] for note in reply["notModelled"] if note["code"] == "Preemption"] == [2]

        eventually(simulation_knows_both_jobs_and_the_preemption)
