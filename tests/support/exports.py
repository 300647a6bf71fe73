"""Audit events and watch events in the forms that providers and the OpenTelemetry Collector export them in."""

import json
from datetime import datetime

import yaml

GOOGLE_CODES = {400: 3, 403: 7, 404: 5, 409: 10, 422: 3, 429: 8}
AKS_CLUSTER = "/SUBSCRIPTIONS/0/RESOURCEGROUPS/G/PROVIDERS/MICROSOFT.CONTAINERSERVICE/MANAGEDCLUSTERS/TEST"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def lines(values):
    return "".join(compact(value) + "\n" for value in values)


def millis(event):
    return int(datetime.fromisoformat(event["stageTimestamp"]).timestamp() * 1000)


def cloudwatch(event):
    stream = "kube-apiserver-audit-0"
    return {"logStreamName": stream, "timestamp": millis(event), "message": compact(event), "eventId": "1"}


def cloud_logging(event):
    target = event.get("objectRef", {})
    group, version = target.get("apiGroup", "core"), target.get("apiVersion", "v1")
    scope = ["namespaces", target["namespace"]] if "namespace" in target and target["resource"] != "namespaces" else []
    path = [group, version, *scope, *(target[key] for key in ("resource", "name", "subresource") if key in target)]
    method = [target[key] for key in ("resource", "subresource") if key in target]
    code = event["responseStatus"]["code"]
    payload = {
        "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
        "authenticationInfo": {"principalEmail": event.get("impersonatedUser", event["user"])["username"]},
        "methodName": ".".join(["io.k8s", group, version, *method, event["verb"]]),
        "resourceName": "/".join(path),
        "serviceName": "k8s.io",
        "status": {"code": GOOGLE_CODES.get(code, 2)} if code > 299 else {},
    }
    for key in ("request", "response"):
        if isinstance(body := event.get(key + "Object"), dict):
            name = f"{group}.k8s.io/{version}.{body['kind']}" if "kind" in body else "k8s.io/Patch"
            payload[key] = {"@type": name} | json.loads(compact(body), parse_int=float)
    dry_run = {"command.gke.io/dryRun": "All"} if "dryRun=" in event["requestURI"] else {}
    return {
        "insertId": event["auditID"],
        "labels": event.get("annotations", {}) | dry_run,
        "operation": {"first": True, "id": event["auditID"], "last": True, "producer": "k8s.io"},
        "protoPayload": payload,
        "resource": {"labels": {"cluster_name": "test"}, "type": "k8s_cluster"},
        "timestamp": event["stageTimestamp"],
    }


def azure_monitor(event):
    properties = {"log": compact(event) + "\n", "stream": "stdout", "pod": "kube-apiserver-0"}
    return {
        "category": "kube-audit",
        "properties": properties,
        "resourceId": AKS_CLUSTER,
        "time": event["stageTimestamp"],
    }


def aks_row(event):
    row = {key[0].upper() + key[1:]: value for key, value in event.items()}
    renamed = {
        "AuditID": "AuditId",
        "RequestURI": "RequestUri",
        "RequestReceivedTimestamp": "RequestReceivedTime",
        "StageTimestamp": "StageReceivedTime",
    }
    row = {renamed.get(key, key): value if isinstance(value, str) else compact(value) for key, value in row.items()}
    del row["Kind"], row["ApiVersion"]
    return dict(sorted(({"RequestObject": "None", "ResponseObject": "None"} | row).items()))


def for_gke(events):
    """Newest first, as gcloud gives them."""
    return [cloud_logging(event) for event in reversed(events) if event["stage"] == "ResponseComplete"]


OTHER_STREAM = {"logStreamName": "authenticator-0", "timestamp": 1, "message": 'level=info msg="access granted"'}
AUDIT_FORMS = {
    "webhook": lambda events: compact(
        {"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": {}, "items": events}
    ),
    "eks-filter-log-events": lambda events: json.dumps(
        {"events": [OTHER_STREAM, *map(cloudwatch, events)], "searchedLogStreams": [{"logStreamName": "a"}]}, indent=4
    ),
    "eks-s3": lambda events: "".join(f"{event['stageTimestamp'][:23]}Z {compact(event)}\n" for event in events),
    "eks-firehose": lambda events: "".join(
        compact({"messageType": "DATA_MESSAGE", "logEvents": [cloudwatch(event)]}) for event in events
    ),
    "eks-insights": lambda events: json.dumps(
        {"results": [[{"field": "@message", "value": compact(event)}] for event in events], "status": "Complete"}
    ),
    "gke-json": lambda events: json.dumps(for_gke(events), indent=2),
    "gke-sink": lambda events: lines(for_gke(events)),
    "gke-yaml": lambda events: yaml.safe_dump_all(for_gke(events), explicit_start=True),
    "aks-storage": lambda events: lines(map(azure_monitor, events)),
    "aks-event-hub": lambda events: compact({"records": list(map(azure_monitor, events))}),
    "aks-table": lambda events: json.dumps(list(map(aks_row, events)), indent=2),
}


def any_value(value):
    if isinstance(value, dict):
        members = [{"key": key, "value": any_value(member)} for key, member in value.items()]
        return {"kvlistValue": {"values": members} if members else {}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))} if value else {}}
    if value is None:
        return {}
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}
    return {"doubleValue" if isinstance(value, float) else "stringValue": value}


def otlp(*timed_bodies):
    """One batch of the k8sobjects receiver, from pairs of an RFC 3339 time and a watch event or object."""

    def record(time, body):
        nanos = round(datetime.fromisoformat(time).timestamp() * 1e6) * 1000
        attributes = [{"key": "k8s.resource.name", "value": {"stringValue": "pods"}}]
        return {"observedTimeUnixNano": str(nanos), "body": any_value(body), "attributes": attributes}

    records = [record(*pair) for pair in timed_bodies]
    return {"resourceLogs": [{"resource": {}, "scopeLogs": [{"scope": {}, "logRecords": records}]}]}
