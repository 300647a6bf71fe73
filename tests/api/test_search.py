"""/v1/search and /v1/waits, against the routes that list everything."""

from collections import Counter

import pytest
from scenes import GPU, job_at, node_at, pod_at, time_at


def found(server, rows, query=""):
    reply = server.get(f"/v1/search/{rows}?{query}")
    return [row.get("name") or row["node"]["name"] for row in reply["items"]]


@pytest.mark.parametrize(
    ("rows", "whole", "key", "sorts"),
    [
        ("jobs", "timeline", "jobs", "createdAt endedAt name namespace queue outcome waitSeconds runSeconds"),
        ("pods", "runs", "items", "createdAt endedAt name namespace node cause waitSeconds runSeconds milliGpus"),
    ],
)
def test_pages_of_each_sort_make_up_the_whole_in_order(demo, rows, whole, key, sorts):
    expected = {row["uid"]: row for row in demo.get(f"/v1/{whole}")[key]}
    assert len(expected) > 14
    for field in sorts.split():
        for sign in ("", "-"):
            pages = [
                demo.get(f"/v1/search/{rows}?sort={sign}{field}&limit=7&offset={n}") for n in range(0, len(expected), 7)
            ]
            assert {page["total"] for page in pages} == {len(expected)}
            items = [row for page in pages for row in page["items"]]
            assert sorted(row["uid"] for row in items) == sorted(expected)
            assert all(expected[row["uid"]].items() <= row.items() for row in items)
            # A time without decimals must sort before those with.
            values = [row[field].rstrip("Z") if field.endswith("At") and row[field] else row[field] for row in items]
            known = sorted((value for value in values if value is not None), reverse=sign == "-")
            assert values == known + [None] * (len(values) - len(known)), sign + field


def test_a_page_of_many_rows_is_that_of_a_whole_sort(server):
    names = [f"p{number * 7919 % 2000:04}" for number in range(2000)]
    server.post("".join(pod_at(0, name) for name in names))
    assert found(server, "pods", "sort=-name&offset=30&limit=10") == sorted(names, reverse=True)[30:40]
    assert found(server, "pods", "offset=2000") == found(server, "pods", "limit=0") == []


def test_terms_narrow_together_and_the_phase_is_that_at_the_point(server):
    queue = {"kueue.x-k8s.io/queue-name": "main"}
    server.post(
        node_at(0, "n")
        + job_at(1, "train-bert", labels=queue | {"team": "nlp"})
        + job_at(1, "train-vit", namespace="vision")
        + pod_at(2, "bert-0", "n", job=("train-bert", "train-bert"))
        + pod_at(10, "bert-0", "n", job=("train-bert", "train-bert"), phase="Failed", created=2)
        + job_at(11, "train-bert", "Failed", labels=queue | {"team": "nlp"}, created=1)
        + job_at(20, "eval-bert")
    )
    point = f"at={time_at(5)}"
    for query, names in {
        "search=+BERT++Train+": ["train-bert"],
        "search=vision/train": ["train-vit"],
        "search=bert&sort=name": ["eval-bert", "train-bert"],
        "namespace=+ML&queue=Main&labelSelector=team=nlp&outcome=failed&cause=Failed": ["train-bert"],
        "namespace=vision&outcome=Failed": [],
        f"{point}&phase=Running&outcome=Failed": ["train-bert"],
        f"{point}&phase=Pending": ["train-vit"],
        "phase=Running": [],
        f"from={time_at(15)}&search=bert": ["eval-bert"],
        f"to={time_at(5)}&outcome=Running": ["train-bert"],
    }.items():
        assert found(server, "jobs", query) == names, query
    (late,) = server.get(f"/v1/search/jobs?{point}&uid=eval-bert")["items"]
    assert late["phaseAtPoint"] is None
    assert found(server, "pods", f"{point}&phase=Running&cause=Failed&search=TRAIN&queue=main&node=n") == ["bert-0"]
    assert found(server, "pods", "phase=Running") == []


def test_nodes_by_load_state_and_label(server):
    server.post(
        node_at(0, "idle", labels={"pool": "CPU-big"}, cordoned=True)
        + node_at(0, "half", gpus=4)
        + node_at(0, "rebooted", gpus=0, ready=False)
        + pod_at(1, "a", "half", gpus=2)
        + pod_at(1, "b", "rebooted", cpu=2, gpus=1)
        + pod_at(1, "c", "gone", cpu=0)
    )
    reply = server.get("/v1/search/nodes?state=overcommitted")
    assert reply["states"] == {"Ready": 2, "NotReady": 1, "Cordoned": 1, "Missing": 1, "Overcommitted": 1}
    assert [(row["node"]["name"], row["overcommitted"]) for row in reply["items"]] == [("rebooted", [GPU])]
    assert found(server, "nodes", f"sort=-load&resource={GPU}") == ["rebooted", "half", "gone", "idle"]
    assert found(server, "nodes", "sort=load&resource=cpu&maxLoad=20") == ["idle", "half"]
    assert found(server, "nodes", f"minLoad=50&maxLoad=50&resource={GPU}") == ["half"]
    assert found(server, "nodes", "search=cpu-BIG") == found(server, "nodes", "labelSelector=pool") == ["idle"]
    assert found(server, "nodes", "at=2") == ["half", "idle"]


def test_a_finding_that_lasts_is_found_where_it_begins_and_a_brief_one_is_not(server):
    server.post(
        node_at(0, "n") + pod_at(5, "brief", "x") + node_at(6, "x") + pod_at(7, "lasting", "y") + node_at(60, "y")
    )
    assert found(server, "findings") == found(server, "findings", "at=4&open=true") == ["lasting"]
    assert found(server, "findings", "at=2&open=true") == found(server, "findings", "open=true") == []
    assert found(server, "findings", "at=2&open=true&minAge=0s") == ["brief"]
    assert found(server, "findings", "minAge=0s&sort=-since&search=missingnode") == ["lasting", "brief"]
    assert server.get("/v1/search/findings")["items"][0]["node"] == "y"


def test_a_job_that_has_had_no_pod_has_the_gpus_of_its_demand(demo):
    (job,) = demo.get("/v1/search/jobs?search=bert-huge&kind=TFJob")["items"]
    assert (job["pods"], job["milliGpus"]) == (0, 32_000)


def test_a_brief_status_lacks_only_the_digest(demo):
    assert demo.get("/v1/status").keys() ^ demo.get("/v1/status?brief=true").keys() == {"digest"}


def test_waits_are_grouped_by_the_cause_that_explain_gives(demo):
    groups = demo.get("/v1/waits?cluster=kueue&at=177&budget=30s")["items"]
    assert "WaitsForQuota" in [group["cause"] for group in groups]
    for group in groups:
        assert group["count"] == len(group["oldest"])
        for one in group["oldest"]:
            query = "&".join(f"{key}={one[key]}" for key in ("kind", "namespace", "name", "uid"))
            decisive = demo.get(f"/v1/explain?cluster=kueue&at=177&{query}")["causes"][0]
            assert (decisive["code"], decisive["message"]) == (group["cause"], one["message"])
            assert one["named"] == [about for about in decisive["about"] if about["name"] in one["message"]]


def test_waits_that_were_not_looked_at_have_no_cause(server):
    server.post(node_at(0, "n") + pod_at(1, "huge", cpu=99) + pod_at(2, "small") + pod_at(3, "smaller"))
    counts = lambda query: Counter({g["cause"]: g["count"] for g in server.get(f"/v1/waits?{query}")["items"]})  # noqa: E731
    assert counts("budget=30s&limit=0") == {"Fits": 2, "TooLarge": 1}
    assert counts("budget=0s") == {"TooLarge": 1, None: 2}


@pytest.mark.parametrize(
    ("query", "remedy"),
    [
        ("search/jobs?sort=age", "createdAt"),
        ("search/pods?limit=5001", "offset"),
        ("search/nodes?state=Tired", "Cordoned"),
        ("search/jobs?outcome=Won", "Deleted"),
        ("waits?budget=1h", "30s"),
    ],
)
def test_a_bad_term_is_refused_with_a_remedy(demo, query, remedy):
    status, reply = demo.call("GET", f"/v1/{query}")
    assert status == 400 and remedy in reply["error"]["message"]
