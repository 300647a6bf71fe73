"""Real replies against the schemas in /openapi.json."""

import json

import jsonschema
import pytest
from harness import SAMPLES, node, recording

JSON_TYPES = ("application/json", "application/x-ndjson")
CAPTURES = {"cluster": "default", "id": "x", "point": "now", "rest": "api", "review": "selfsubjectrulesreviews"}


def strict(schema):
    """OpenAPI's schema as JSON Schema, in which an object may have no member that is not described."""
    schema = dict(schema)
    for key in schema.keys() & {"items", "additionalProperties"}:
        schema[key] = strict(schema[key])
    if "anyOf" in schema:
        schema["anyOf"] = [strict(choice) for choice in schema["anyOf"]]
    if "properties" in schema:
        schema["properties"] = {name: strict(member) for name, member in schema["properties"].items()}
        schema["additionalProperties"] = False
    if schema.pop("nullable", False) and "type" in schema:
        schema["type"] = [schema["type"], "null"]
    return schema


class CheckedClient:
    """Asks a server, and holds each request and reply to the server's own description."""

    def __init__(self, server):
        self.server, self.document = server, server.get("/openapi.json")
        self.schemas = {name: strict(schema) for name, schema in self.document["components"]["schemas"].items()}
        self.answered = set()

    def operations(self):
        return [(method, path) for path, methods in self.document["paths"].items() for method in methods]

    def validate(self, value, schema):
        whole = strict(schema) | {"components": {"schemas": self.schemas}}
        jsonschema.validate(value, whole, jsonschema.Draft4Validator)

    def ask(self, method, path, query="", body=None, status=200, first_line=False, **captures):
        operation = self.document["paths"][path][method]
        if isinstance(body, dict):
            self.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
            body = json.dumps(body)
        url = path.format(**CAPTURES | captures)
        with self.server.connect() as connection:
            connection.request(method.upper(), f"{url}?{query}", body)
            reply = connection.getresponse()
            text = reply.readline() if first_line else reply.read()
        assert reply.status == status, (url, text)
        content = operation["responses"][str(status) if status < 300 else "default"]["content"]
        values = [json.loads(line) for line in text.splitlines()]
        assert values, url
        for value in values:
            self.validate(value, content[reply.headers["Content-Type"]]["schema"])
        if status < 300:
            self.answered.add((method, path))
        return values[0]


def added(kind, name, api_version="v1", **members):
    metadata = {"name": name, "uid": name, "resourceVersion": "1000000000"}
    if kind not in ("Node", "PersistentVolume"):
        metadata["namespace"] = "schemas"
    return {"type": "ADDED", "object": {"apiVersion": api_version, "kind": kind, "metadata": metadata, **members}}


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


ROOMY = {"allocatable": {"cpu": "4", "pods": "10"}, "conditions": [{"type": "Ready", "status": "True"}]}
SMALL = {"containers": [{"name": "main", "resources": {"requests": {"cpu": "1"}}}]}
WAITING = added("Pod", "waiting", spec=SMALL, status={"phase": "Pending"})
SCENE = lines(
    added("Node", "roomy", status=ROOMY),
    WAITING,
    added("Pod", "lost", spec=SMALL | {"nodeName": "gone"}, status={"phase": "Running"}),
    added("PodGroup", "group", "scheduling.volcano.sh/v1beta1", spec={"minMember": 1, "queue": "q"}),
    added("ResourceQuota", "compute", spec={"hard": {"cpu": "4", "services": "2"}}),
    added("PersistentVolumeClaim", "claim", spec={"volumeName": "volume"}),
    added("PersistentVolume", "volume", spec={}),
)
RESERVATION = {"id": "r", "holder": "me", "ttlSeconds": 600, "placements": [{"task": "waiting", "node": "roomy"}]}
# What a GET cannot do without.
QUERIES = {
    "/v1/history": "kind=pod&name=waiting",
    "/v1/explain": "kind=task&name=waiting",
    "/v1/diff": "from=0",
    "/v1/changes": "from=0",
    "/v1/objects": "kind=Pod",
    "/v1/timeline": "minAge=0s",
}


@pytest.fixture
def client(server):
    return CheckedClient(server)


def ask_every_get(client, queries):
    replies = {}
    for method, path in client.operations():
        answers = client.document["paths"][path][method]["responses"]
        if method == "get" and answers["200"]["content"].keys() & JSON_TYPES:
            replies[path] = client.ask("get", path, queries.get(path, ""), first_line=path == "/v1/changes")
    return replies


def test_every_json_route_answers_as_described(client):
    client.ask("post", "/v1/events", body=SCENE)
    client.ask("post", "/v1/reservations", body=RESERVATION, status=201)
    replies = ask_every_get(client, QUERIES)
    for view in ("nodes", "tasks", "jobs", "queues", "quotas", "findings", "reservations"):
        assert replies[f"/v1/{view}"]["items"], view
    assert replies["/v1/snapshot"]["claims"] and replies["/v1/snapshot"]["volumes"]
    assert replies["/v1/timeline"]["jobs"] and replies["/v1/timeline"]["findings"]
    assert "continue" in client.ask("get", "/v1/tasks", "limit=1")

    seq = client.ask("delete", "/v1/reservations/{id}", id="r")["seq"]
    assert client.ask("get", "/v1/changes", f"from={seq - 1}", first_line=True)["removed"]
    pod, task = WAITING["object"], {"namespace": "schemas", "name": "lost", "uid": "lost"}
    nodes = {"items": [{"metadata": {"name": "roomy"}}]}
    for verb, body in (
        ("kube-scheduler/filter", {"Pod": pod, "NodeNames": ["roomy", "gone"]}),
        ("kube-scheduler/filter", {"Pod": pod, "Nodes": nodes}),
        (
            "kube-scheduler/bind",
            {"PodNamespace": "schemas", "PodName": "waiting", "PodUID": "waiting", "Node": "roomy"},
        ),
        ("kube-scheduler/preempt", {"Pod": pod, "NodeNameToMetaVictims": {"roomy": {"Pods": [{"UID": "lost"}]}}}),
        ("volcano/onSessionOpen", {"Nodes": {}}),
        ("volcano/predicate", {"task": {"Pod": pod}, "node": {"Name": "roomy"}}),
        ("volcano/preemptable", {"evictor": task, "evictees": [task]}),
        ("volcano/reclaimable", {"evictor": task, "evictees": [task]}),
    ):
        client.ask("post", "/extender/{cluster}/" + verb, body=body)
    client.ask("post", "/v1/rebuild")
    client.ask("post", "/kube/{cluster}/{point}/apis/authorization.k8s.io/v1/{review}", body={"spec": {}}, status=201)

    not_json = {("get", path) for path in ("/", "/metrics", "/v1/backup")}
    assert client.answered == set(client.operations()) - not_json


def test_a_recording_and_the_incidents_answer_as_described(serve):
    logs = [b"".join(recording("small")[:722]), *(path.read_bytes() for path in SAMPLES.glob("incidents/*.jsonl"))]
    for log in logs:
        client = CheckedClient(serve())
        client.ask("post", "/v1/events", body=log)
        middle = client.ask("post", "/v1/events", body=SCENE)["seq"] // 2
        ask_every_get(client, QUERIES | {"/v1/diff": f"from={middle}"})


def test_errors_are_as_described(client):
    for method, path in client.operations():
        if path.startswith("/kube/"):
            assert client.ask(method, path, status=404, cluster="other")["kind"] == "Status"
        elif path != "/":
            assert client.ask(method, path, "unknown=1", status=400)["error"]["code"] == "BadInput"
    cut_off = client.ask("post", "/v1/events", body=node("n1") + "{", status=400)
    assert (cut_off["error"]["line"], cut_off["accepted"]) == (2, 1)
    assert client.ask("post", "/v1/reservations", body=RESERVATION, status=409)["reasons"]


def test_a_member_that_is_not_described_or_is_missing_fails(client):
    client.ask("post", "/v1/events", body=SCENE)
    schema = client.document["paths"]["/v1/nodes"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    reply = client.ask("get", "/v1/nodes")
    row = reply["items"][0]
    for wrong in (row | {"surprise": 1}, row | {"ready": None}, {key: row[key] for key in row.keys() - {"name"}}):
        with pytest.raises(jsonschema.ValidationError):
            client.validate(reply | {"items": [wrong]}, schema)
