"""Audit logs that are damaged or leave something out, made from a recorded preemption."""

import gzip
import json

import pytest
from exports import AUDIT_FORMS, cloudwatch, compact, lines
from harness import SAMPLES

EXPORTS = SAMPLES / "exports"


def entries(name="audit.jsonl"):
    return list(map(json.loads, (EXPORTS / name).read_text().splitlines()))


def after_all(verb, uri, user="admin", code=200, **target):
    time = "2026-03-02T10:00:00.000000Z"
    request = {"auditID": "last", "level": "Request", "stage": "ResponseComplete", "requestURI": uri, "verb": verb}
    return request | {
        "user": {"username": user},
        "objectRef": {"resource": "pods", "namespace": "default", "apiVersion": "v1"} | target,
        "responseStatus": {"code": code},
        "requestReceivedTimestamp": time,
        "stageTimestamp": time,
    }


def tasks(server):
    reply = server.get("/v1/tasks")
    return {row["name"]: row["terminating"] for row in reply["items"]}, reply["gaps"]


@pytest.mark.parametrize("name", ["audit.jsonl", "audit-request-level.jsonl"])
def test_the_samples_explain_their_preemption(server, name):
    server.cli("ingest", EXPORTS / name)
    assert "was preempted for Pod default/urgent" in server.cli("explain", "pod", "victim").stdout


def test_an_entrys_keys_may_be_in_any_order(server):
    server.cli("ingest", "-", stdin=lines(dict(reversed(entry.items())) for entry in entries()))
    assert tasks(server) == ({"urgent": False}, [])


def test_a_grace_period_may_be_text(server):
    log = (EXPORTS / "audit-request-level.jsonl").read_text()
    quoted = log.replace('"gracePeriodSeconds":0', '"gracePeriodSeconds":"0"')
    server.cli("ingest", "-", stdin=quoted)
    assert quoted != log and server.names("/v1/tasks") == ["urgent"]


def test_a_damaged_line_is_named_and_leaves_a_gap_but_the_rest_is_used(server):
    first, *rest = lines(entries()).splitlines(keepends=True)
    error = server.cli("ingest", "-", stdin="".join([first, first[:200] + "\n", *rest]), status=1).stderr
    assert "stdin, line 2: the entry is cut off" in error
    assert tasks(server) == ({"urgent": False}, ["Node", "Pod"])


def test_a_write_that_timed_out_leaves_its_kind_in_doubt(server):
    deletion = after_all("delete", "/api/v1/namespaces/default/pods/urgent", code=504, name="urgent")
    assert "timed out" in server.cli("ingest", "-", stdin=lines([*entries(), deletion])).stderr
    assert tasks(server) == ({"urgent": False}, ["Pod"])


def test_an_entry_that_cloudwatch_cut_short_counts_without_its_bodies(server):
    patch = after_all("patch", "/api/v1/namespaces/default/pods/urgent", user="bob", name="urgent")
    cut = cloudwatch(patch | {"requestObject": {"metadata": {"labels": {"a": "b"}}}})
    cut["message"] = cut["message"][:-8]
    export = compact({"events": [*map(cloudwatch, entries()), cut]})
    assert "blind to Pod: writes were logged without their bodies" in server.cli("ingest", "-", stdin=export).stderr
    last = server.get("/v1/history?kind=pod&name=urgent")["items"][0]["versions"][-1]
    assert (last["user"], last["verb"], last["rebuilt"], last["changes"]) == ("bob", "patch", True, [])


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("admin", ({"urgent": False}, ["Pod"])),
        ("system:serviceaccount:kube-system:namespace-controller", ({"urgent": True}, [])),
    ],
)
def test_a_deletecollection_without_its_selector_is_not_guessed_at(server, user, expected):
    sweep = after_all("deletecollection", "/api/v1/namespaces/default/pods", user=user)
    sweep["requestObject"] = {"kind": "DeleteOptions", "apiVersion": "v1"}
    server.cli("ingest", "-", stdin=AUDIT_FORMS["gke-sink"]([*entries(), sweep]))
    assert tasks(server) == expected


def test_nodes_from_before_the_log_may_hold_unseen_pods_until_a_snapshot_is_given(server, tmp_path):
    made, *later = entries()
    (tmp_path / "audit.log").write_text(lines(later))
    assert "blind to Node, Pod" in server.cli("ingest", tmp_path / "audit.log").stderr
    (tmp_path / "nodes.json").write_text(compact(made["responseObject"]))
    files = (tmp_path / "audit.log", tmp_path / "nodes.json")
    server.cli("ingest", *files, "--time", "2026-03-02T09:00:00Z", "--cluster", "both")
    reply = server.get("/v1/nodes?cluster=both")
    assert reply["gaps"] == [] and reply["items"][0]["requested"]["cpu"] == 60000


def test_a_pod_is_not_too_large_for_nodes_that_the_log_does_not_show(server):
    creations = [entry for entry in entries() if entry["requestURI"].endswith("/pods")]
    server.cli("ingest", "-", stdin=lines(creations))
    (cause,) = server.get("/v1/explain?kind=pod&name=urgent")["causes"]
    assert cause["code"] == "Unknown" and "may lack nodes" in cause["message"]


def test_a_kubelets_report_shows_where_a_pod_is(server):
    report = after_all("patch", "/", user="system:node:n1", name="older", subresource="status")
    report["requestObject"] = {"metadata": {"uid": "u"}, "status": {"phase": "Running"}}
    server.cli("ingest", "-", stdin=lines([report]))
    (row,) = server.get("/v1/tasks")["items"]
    assert (row["uid"], row["phase"], row["node"]) == ("u", "Running", "n1")


def test_an_export_of_two_clusters_is_refused(server):
    export = AUDIT_FORMS["gke-sink"](entries()).replace('"cluster_name":"test"', '"cluster_name":"other"', 1)
    assert "two clusters, other and test" in server.cli("ingest", "-", stdin=export, status=1).stderr
    assert server.names("/v1/nodes") == []


def creation(resource, kind, name, group=None, annotations=None, **members):
    metadata = {"name": name, "namespace": "default", "uid": name, "resourceVersion": "900", "annotations": annotations}
    made = {"kind": kind, "apiVersion": f"{group}/v1" if group else "v1", "metadata": metadata} | members
    request = after_all("create", "/", code=201, resource=resource, name=name, apiGroup=group or "")
    return request | {"auditID": name, "responseObject": made}


def test_objects_whose_credentials_cannot_be_found_are_left_out(server):
    goals = creation("configmaps", "ConfigMap", "waggle-plugin-scheduler-goals", data={})
    goals["objectRef"]["namespace"] = goals["responseObject"]["metadata"]["namespace"] = "ses"
    writes = [
        creation("configmaps", "ConfigMap", "settings", data={"db.ini": "password=swordfish"}),
        creation("routes", "Route", "web", "route.openshift.io", spec={"tls": {"key": "swordfish"}}),
        creation("oauthclients", "OAuthClient", "console", "oauth.openshift.io", secret="swordfish"),
    ]
    assert "ConfigMaps and tokens: 3" in server.cli("ingest", "-", stdin=lines([*entries(), *writes, goals])).stderr
    stored = server.cli("replay").stdout
    assert "swordfish" not in stored and "waggle-plugin-scheduler-goals" in stored


def test_a_pod_placed_on_a_node_that_the_log_never_shows_leaves_a_gap(server):
    placed = creation("pods", "Pod", "placed", spec={"nodeName": "older", "containers": [{"name": "main"}]})
    assert "blind to Node, Pod" in server.cli("ingest", "-", stdin=lines([*entries(), placed])).stderr


def test_a_group_that_was_logged_without_its_body_is_not_called_missing(server):
    group = after_all("create", "/", code=201, resource="podgroups", name="gang", apiGroup="scheduling.volcano.sh")
    member = creation(
        "pods",
        "Pod",
        "member",
        annotations={"scheduling.k8s.io/group-name": "gang"},
        spec={"schedulerName": "volcano", "containers": [{"name": "main"}]},
        status={"phase": "Pending"},
    )
    for cluster, writes, code in (("blind", [group, member], "Unknown"), ("whole", [member], "MissingGroup")):
        server.cli("ingest", "-", "--cluster", cluster, stdin=lines([*entries(), *writes]))
        causes = server.get(f"/v1/explain?kind=pod&name=member&cluster={cluster}")["causes"]
        assert [cause["code"] for cause in causes] == [code]


@pytest.mark.parametrize(
    ("verb", "query", "left"),
    [
        ("delete", 'gracePeriodSeconds=0&dryRun=All&note="[a|b]"', ["urgent"]),
        ("deletecollection", "gracePeriodSeconds=0&labelSelector=app%3Dnone&note=[a|b]", ["urgent"]),
        ("deletecollection", "gracePeriodSeconds=0&fieldSelector=spec.hostNetwork%3Dfalse", []),
        ("deletecollection", "gracePeriodSeconds=0&fieldSelector=spec.hostNetwork!%3Dfalse", ["urgent"]),
    ],
)
def test_a_query_is_read_as_the_server_reads_it(server, verb, query, left):
    deletion = after_all(verb, f"/api/v1/namespaces/default/pods?{query}", name="urgent" if verb == "delete" else "")
    server.cli("ingest", "-", stdin=lines([*entries(), deletion]))
    assert tasks(server) == (dict.fromkeys(left, False), [])


@pytest.mark.parametrize(("message", "gaps"), [("etcdserver: request timed out", ["Pod"]), ("a webhook failed", [])])
def test_a_write_that_timed_out_in_etcd_is_not_taken_as_refused(server, message, gaps):
    deletion = after_all("delete", "/", name="urgent") | {"responseStatus": {"code": 500, "message": message}}
    server.cli("ingest", "-", stdin=lines([*entries(), deletion]))
    assert tasks(server) == ({"urgent": False}, gaps)


def test_a_file_that_breaks_off_leaves_a_gap_only_if_another_goes_on(server, tmp_path):
    (tmp_path / "1.gz").write_bytes(gzip.compress(lines(entries()).encode())[:-20])
    server.cli("ingest", tmp_path / "1.gz", "--cluster", "alone", status=1)
    alone = server.get("/v1/nodes?cluster=alone")
    assert len(alone["items"]) == 1 and alone["gaps"] == []
    (tmp_path / "2.log").write_text(lines([creation("pods", "Pod", "later")]))
    server.cli("ingest", tmp_path / "1.gz", tmp_path / "2.log", status=1)
    assert server.get("/v1/nodes")["gaps"] == ["Node", "Pod"]
