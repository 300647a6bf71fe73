"""The workload's series, and the dashboard and the alert that read them."""

import json
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime

from harness import ROOT, missing

HOUR = 3600


def iso(ago):
    return datetime.fromtimestamp(int(time.time()) - ago, UTC).isoformat()


def event(kind, name, ago, version=1, queue=None, **rest):
    metadata = {"name": name, "uid": name, "resourceVersion": str(version), "creationTimestamp": iso(ago)}
    metadata |= {} if kind == "Node" else {"namespace": "ml"}
    metadata |= {"labels": {"kueue.x-k8s.io/queue-name": queue}} if queue else {}
    body = {"apiVersion": "batch/v1" if kind == "Job" else "v1", "kind": kind, "metadata": metadata} | rest
    return json.dumps({"time": iso(ago), "type": "ADDED", "object": body}) + "\n"


def pod(name, ago, requests, node="", queue="main", version=1, **status):
    spec = {"nodeName": node, "containers": [{"resources": {"requests": requests}}]}
    return event("Pod", name, ago, version, queue, spec=spec, status=status)


def busy_cluster():
    status = {"allocatable": {"cpu": 64, "nvidia.com/gpu": 8}, "conditions": [{"type": "Ready", "status": "True"}]}
    return "".join(
        [
            *(event("Node", name, 9 * HOUR, status=status) for name in ("a", "b")),
            event("Job", "held-by-kueue", 8 * HOUR, queue="slow", spec={"suspend": True}),
            event("Job", "paused-by-hand", 8 * HOUR, spec={"suspend": True}),
            pod("five", 2 * HOUR, {"nvidia.com/gpu": 5, "cpu": "1500m"}, "a"),
            pod("four", 2 * HOUR, {"nvidia.com/gpu": 4}, "b"),
            pod("evicted", 2 * HOUR, {}, "b", phase="Failed", reason="Evicted"),
            pod("waits", HOUR, {"nvidia.com/gpu": 4}),
        ]
    )


def series(server):
    lines = [line.rsplit(" ", 1) for line in server.raw("/metrics").decode().splitlines() if line[0] != "#"]
    return {name.replace('cluster="default",', ""): float(value) for name, value in lines}


def test_the_series_have_the_workload(server):
    server.post(busy_cluster())
    server.raw("/metrics")
    found = series(server)
    gpus = '{resource="nvidia.com/gpu"}'
    amounts = [found[f"reckon_{name}{gpus}"] for name in ("allocatable", "requested", "waiting", "stranded")]
    assert amounts == [16, 9, 4, 3]
    assert found['reckon_queue_requested{queue="main",queue_namespace="ml",resource="cpu"}'] == 1.5
    assert found['reckon_queue_waiting_jobs{queue="slow",queue_namespace="ml"}'] == 1
    assert found['reckon_waiting_jobs{cause="Fits"}'] == 0
    assert sum(count for name, count in found.items() if name.startswith("reckon_waiting_jobs")) == 2
    waits = {name: value // HOUR for name, value in found.items() if "oldest_wait" in name}
    assert waits == {
        'reckon_queue_oldest_wait_seconds{queue="main",queue_namespace="ml"}': 1,
        'reckon_queue_oldest_wait_seconds{queue="slow",queue_namespace="ml"}': 8,
    }
    assert {name: count for name, count in found.items() if "endings" in name and count} == {
        'reckon_task_endings_total{cause="Evicted"}': 1
    }


def test_pods_that_no_piece_would_help_do_not_decide_what_is_stranded(server):
    spec = {"schedulingGates": [{"name": "g"}], "containers": [{"resources": {"requests": {"nvidia.com/gpu": 1}}}]}
    server.post(busy_cluster() + event("Pod", "gated", HOUR, spec=spec) + pod("huge", HOUR, {"cpu": 640}))
    found = series(server)
    assert [found[f'reckon_stranded{{resource="{name}"}}'] for name in ("nvidia.com/gpu", "cpu")] == [3, 0]


def test_the_number_of_series_is_bounded(server):
    def crowd(numbers):
        return "".join(pod(f"p{n}", HOUR, {"cpu": 1, f"example.com/r{n}": 1}, queue=f"q{n}") for n in numbers)

    server.post(crowd(range(150)))
    series(server)
    before = len(series(server))
    server.post(crowd(range(150, 400)))
    found = series(server)
    assert len(found) == before
    assert found['reckon_queue_waiting{queue="(other)",resource="cpu"}'] == 300


def test_the_dashboard_and_the_alert_read_real_series(server, tmp_path):
    if not shutil.which("promtool"):
        missing("promtool is not installed: run ops/test")
    server.post(busy_cluster())
    lines = [line.rsplit(" ", 1) for line in server.raw("/metrics").decode().splitlines() if line.startswith("reckon_")]
    dashboard = json.loads((ROOT / "ops" / "grafana" / "workload.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries += [
        re.search(r"\((.*),", one["query"])[1] for one in dashboard["templating"]["list"] if one["type"] == "query"
    ]
    assert len(queries) > 10
    case = {"interval": "1m", "input_series": [{"series": name, "values": f"{value}+0x20"} for name, value in lines]}
    case["promql_expr_test"] = [
        {
            "expr": "count({}) > bool 0".format(
                query.replace("$cluster", "default").replace("$resource", "nvidia.com/gpu")
            ),
            "eval_time": "20m",
            "exp_samples": [{"labels": "{}", "value": 1}],
        }
        for query in queries
    ]
    case["promql_expr_test"].append(
        {
            "expr": 'count by (queue) (ALERTS{alertname="ReckonQueueStarves", alertstate="firing"})',
            "eval_time": "20m",
            "exp_samples": [{"labels": '{queue="slow"}', "value": 1}],
        }
    )
    rules = str(ROOT / "ops" / "prometheus" / "alerts.yaml")
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)


def test_an_alert_fires_for_a_drift_only_while_reckon_is_synced(tmp_path):
    if not shutil.which("promtool"):
        missing("promtool is not installed: run ops/test")
    firing = 'count(ALERTS{alertname="ReckonSchedulerCacheDrifts", alertstate="firing"}) or vector(0)'
    series = {'reckon_cache_drifts{cluster="c",type="Lacks"}': "0 0 1 1 1", 'reckon_synced{cluster="c"}': "1 1 1 1 0"}
    case = {"interval": "1m", "input_series": [{"series": name, "values": values} for name, values in series.items()]}
    case["promql_expr_test"] = [
        {"expr": firing, "eval_time": at, "exp_samples": [{"labels": "{}", "value": count}]}
        for at, count in (("1m", 0), ("3m", 1), ("4m", 0))
    ]
    rules = str(ROOT / "ops" / "prometheus" / "alerts.yaml")
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)


def test_an_alert_fires_when_a_scheduler_has_refused_for_ten_minutes_what_fits(tmp_path):
    if not shutil.which("promtool"):
        missing("promtool is not installed: run ops/test")
    firing = 'count(ALERTS{alertname="ReckonSchedulerRefusesWhatFits", alertstate="firing"}) or vector(0)'
    case = {"interval": "1m", "input_series": [{"series": "reckon_refused_though_fits_seconds", "values": "0+60x12"}]}
    case["promql_expr_test"] = [
        {"expr": firing, "eval_time": at, "exp_samples": [{"labels": "{}", "value": count}]}
        for at, count in (("9m", 0), ("10m", 1))
    ]
    rules = str(ROOT / "ops" / "prometheus" / "alerts.yaml")
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yaml"], check=True)
