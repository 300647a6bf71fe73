"""kubectl and k9s get the cluster's own names and columns from reckon, and true answers about their rights."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from certificates import make_certificate
from cluster import add_node, add_pod, await_synced, direct, sources, write_kubeconfig
from controlplane import ControlPlane, find_binary
from harness import ROOT, Server, eventually, missing, node
from terminal import Terminal

pytestmark = pytest.mark.usefixtures("kubernetes")
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CRD_SOURCE = "CustomResourceDefinition.apiextensions.k8s.io"
COLUMNS = [
    ("Phase", "string", ".status.state.phase"),
    ("Ready", "string", '.status.conditions[?(@.type=="Ready")].status'),
    ("Other", "string", ".status.conditions[?(@.type != 'Ready')].type"),
    ("Tried", "string", ".status.conditions[?(@.tries>2)].type"),
    ("Last", "string", ".status.conditions[-1:].type"),
    ("First", "string", ".status.conditions[0].type"),
    ("Any", "string", ".status.conditions[*].type"),
    ("Beyond", "string", ".status.conditions[7].type"),
    ("Team", "string", r".metadata.labels.example\.com/team"),
    ("Whole", "string", ".status.state"),
    ("Min", "integer", ".spec.minAvailable"),
    ("Wrong", "integer", ".status.state.phase"),
    ("Share", "number", ".spec.share"),
    ("Paused", "boolean", ".spec.paused"),
    ("Began", "date", ".status.began"),
]


def define(plane, group, kind, plural, short_names, columns=(), scope="Namespaced"):
    schema = {"type": "object", "description": "bulk " * 20_000, "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    version["additionalPrinterColumns"] = [
        {"name": name, "type": type_, "jsonPath": path, "priority": int(name == "Whole")}
        for name, type_, path in columns
    ]
    names = {"kind": kind, "plural": plural, "shortNames": short_names, "categories": ["batchwork"]}
    spec = {"group": group, "scope": scope, "names": names, "versions": [version]}
    plane.client.post(CRDS, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    plane.kubectl("wait", "--for=condition=Established", "crd", f"{plural}.{group}")


def add_custom(plane, path, api_version, kind, name, **more):
    metadata = {"name": name, "labels": {"example.com/team": "vision"}}
    plane.client.post(path, {"apiVersion": api_version, "kind": kind, "metadata": metadata} | more)


@pytest.fixture(scope="module")
def plane(kubernetes):
    with ControlPlane() as plane:
        define(plane, "batch.volcano.sh", "Job", "jobs", ["vj", "ownjob"], COLUMNS)
        define(plane, "example.com", "Mouse", "mice", ["ms"], scope="Cluster")
        conditions = [{"type": "Made", "tries": 1}, {"type": "Ready", "status": "True", "tries": 3}, {"type": "Done"}]
        status = {"state": {"phase": "Aborting"}, "conditions": conditions, "began": "2020-01-01T00:00:00Z"}
        jobs = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs"
        spec = {"minAvailable": 3, "share": 0.5, "paused": False}
        add_custom(plane, jobs, "batch.volcano.sh/v1alpha1", "Job", "train", spec=spec, status=status)
        add_custom(plane, jobs, "batch.volcano.sh/v1alpha1", "Job", "bare")
        add_custom(plane, "/apis/example.com/v1alpha1/mice", "example.com/v1alpha1", "Mouse", "jerry")
        add_node(plane, "n1")
        add_pod(plane, "worker", nodeName="n1")
        yield plane


def await_watching(server, *names):
    await_synced(server)
    eventually(lambda: all(sources(server)[name]["state"] == "Watching" for name in names))


@pytest.fixture(scope="module")
def watcher(plane, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("watcher"), "--kubeconfig", plane.kubeconfig, "--watch", "ms")
    await_watching(server, CRD_SOURCE, "Mouse.example.com", "Namespace")
    yield server
    server.kill()


def kubectl_of(config, folder):
    path = folder / f"kubeconfig-{len(list(folder.iterdir()))}"
    path.write_text(config)

    def kubectl(*args, status=0):
        command = [find_binary("kubectl"), f"--kubeconfig={path}", f"--cache-dir={path}-cache", *args]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stdout + done.stderr

    return kubectl


def without_ages(table):
    return [re.sub(r"(?<= )(\d+[smhdy])+\b *", "AGE", line).rstrip() for line in table.splitlines()]


def test_names_and_columns_are_the_api_servers_own(plane, watcher, tmp_path):
    kubectl = kubectl_of(watcher.cli("kubeconfig").stdout, tmp_path)
    for args in ("ownjob", "vj -o wide", "ms", "mice jerry", "batchwork", "ns", "crds"):
        theirs = plane.kubectl("get", *args.split()).decode()
        assert without_ages(kubectl("get", *args.split())) == without_ages(theirs) != []
    served = {tuple(line.split()) for line in plane.kubectl("api-resources").decode().splitlines()}
    assert {tuple(line.split()) for line in kubectl("api-resources").splitlines()} < served
    assert "jerry" in watcher.cli("history", "ms", "jerry").stdout
    assert "bulk bulk" not in watcher.cli("replay").stdout


def test_they_outlast_a_restart_a_copy_and_their_crd(plane, serve, tmp_path):
    define(plane, "example.com", "Goose", "geese", ["gs"], [("Noise", "string", ".spec.noise")], "Cluster")
    add_custom(plane, "/apis/example.com/v1alpha1/geese", "example.com/v1alpha1", "Goose", "g", spec={"noise": "honk"})
    server = serve("--kubeconfig", plane.kubeconfig, "--watch", "geese")
    await_watching(server, CRD_SOURCE, "Goose.example.com")
    then = server.get("/v1/status")["seq"]
    plane.kubectl("delete", "crd", "geese.example.com")
    eventually(lambda: "gone" in server.cli("history", "crd", "geese.example.com").stdout)
    names_logged = server.cli("replay").stdout.count('"APIResource"')
    server.stop()
    server.start()
    await_synced(server)
    history = server.cli("replay").stdout
    assert history.count('"APIResource"') == names_logged
    copy = serve()
    copy.cli("ingest", "-", stdin=history)
    for each in (server, copy):
        kubectl = kubectl_of(each.cli("kubeconfig", "--at", then).stdout, tmp_path)
        assert kubectl("get", "gs").split() == ["NAME", "NOISE", "g", "honk"]


def test_a_role_without_the_crds_stays_synced_and_still_has_the_names(plane, serve, tmp_path):
    rules = (ROOT / "ops" / "kubernetes" / "rbac.yaml").read_text().splitlines()
    (tmp_path / "older.yaml").write_text("\n".join(rule for rule in rules if "apiextensions" not in rule))
    plane.kubectl("apply", "-f", tmp_path / "older.yaml")
    token = plane.kubectl("create", "token", "reckon", "-n", "reckon").decode().strip()
    server = serve("--kubeconfig", write_kubeconfig(tmp_path / "config", direct(plane), {"token": token}))
    await_synced(server)
    eventually(lambda: "customresourcedefinitions" in (sources(server)[CRD_SOURCE]["message"] or ""))
    assert server.get("/v1/status")["synced"] and server.call("GET", "/readyz")[0] == 200
    assert "CustomResourceDefinition" not in server.cli("explain", "pod", "worker").stdout
    assert kubectl_of(server.cli("kubeconfig").stdout, tmp_path)("get", "ownjob").split()[:2] == ["NAME", "AGE"]


def pod_in(namespace, kind="ADDED", version=1):
    event = json.loads(node("in-" + namespace, version, namespace=namespace))
    return json.dumps(event | {"type": kind, "object": event["object"] | {"kind": "Pod"}})


def test_a_log_without_namespace_objects_lists_those_in_use(server, tmp_path):
    server.post(pod_in("ml") + pod_in("ml-2"))
    kubectl = kubectl_of(server.cli("kubeconfig").stdout, tmp_path)
    assert kubectl("get", "ns", "-o", "name").split() == ["namespace/ml", "namespace/ml-2"]
    assert kubectl("get", "ns", "ml").split()[3:5] == ["ml", "Active"]
    assert kubectl("get", "ns", "-l", "kubernetes.io/metadata.name=ml-2", "-o", "name").split() == ["namespace/ml-2"]
    with server.connect() as connection:
        connection.request("GET", "/kube/default/now/api/v1/namespaces?watch=true")
        events = (
            (event["type"], event["object"]["metadata"]["name"]) for event in map(json.loads, connection.getresponse())
        )
        assert [next(events), next(events)] == [("ADDED", "ml"), ("ADDED", "ml-2")]
        server.post(pod_in("ml", "DELETED", 2) + pod_in("web"))
        assert [next(events), next(events)] == [("DELETED", "ml"), ("ADDED", "web")]


def test_access_reviews_answer_for_the_callers_own_scope(serve, tmp_path):
    make_certificate(tmp_path, "tls")
    (tmp_path / "tokens").write_text(f"{16 * 'r'} read\n{16 * 'i'} ingest\n")
    files = {"token-file": "tokens", "tls-cert": "tls.crt", "tls-key": "tls.key"}
    server = serve(*(f"--{flag}={tmp_path / name}" for flag, name in files.items()))
    config = server.cli("kubeconfig", "--server-ca", tmp_path / "tls.crt", env={"RECKON_TOKEN": 16 * "r"}).stdout
    reader, sender, stranger = (kubectl_of(config.replace(16 * "r", 16 * c), tmp_path) for c in "rix")
    for question in ("list pods", "watch nodes", "get pods/p -n ml", "get pods --subresource=status", "get /version"):
        assert reader("auth", "can-i", *question.split()) == "yes\n"
    for question in ("delete pods", "* *", "get secrets", "get pods --subresource=log", "get /metrics"):
        assert reader("auth", "can-i", *question.split(), status=1).startswith("no - ")
    assert re.search(r"^pods .*\[get list watch\]", reader("auth", "can-i", "--list"), re.MULTILINE)
    assert "only what you yourself" in reader("auth", "can-i", "list", "pods", "--as", "bob", status=1)
    assert sender("auth", "can-i", "list", "pods", status=1).startswith("no - this needs reckon's scope read")
    assert "pods" not in sender("auth", "can-i", "--list")
    assert "must be logged in" in stranger("auth", "can-i", "list", "pods", status=1)


def test_a_review_may_be_json_and_a_malformed_one_is_refused(server):
    path = "/kube/default/now/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    question = {"spec": {"resourceAttributes": {"verb": "list", "resource": "nodes"}}}
    status, review = server.call("POST", path, json.dumps(question))
    assert (status, review["status"]["allowed"]) == (201, True)
    for body, expected in ((b"{}", 400), (b"k8s\0\x12\x7f", 400), (b"not json", 400), (b" " * 70_000, 413)):
        assert server.call("POST", path, body)[0] == expected


def k9s(server, folder, *at):
    if not (shutil.which("k9s") and shutil.which("tmux")):
        missing("k9s or tmux is not installed: install micromamba, and run ops/test")
    (folder / "kubeconfig").write_text(server.cli("kubeconfig", *at).stdout)
    (folder / "config.yaml").write_text(yaml.safe_dump({"k9s": {"skipLatestRevCheck": True}}))
    environment = dict.fromkeys(("K9S_CONFIG_DIR", "K9S_LOGS_DIR", "TMPDIR"), str(folder))
    return Terminal(["k9s", "--kubeconfig", folder / "kubeconfig", "--splashless", "-A"], folder, environment)


def show(terminal, resource, *texts):
    terminal.type(":")
    terminal.await_text("\N{DOG FACE}>")
    terminal.type(resource, "Enter")
    return terminal.await_text(*texts)


def test_k9s_follows_a_live_cluster(plane, watcher, tmp_path):
    with k9s(watcher, tmp_path) as terminal:
        terminal.await_text("pods(all)[1]", "worker", "n1")
        add_pod(plane, "newcomer")
        terminal.await_text("pods(all)[2]", "newcomer")
        show(terminal, "ownjob", "train", "PHASE", "Aborting")
        show(terminal, "ns", "kube-system")


def test_k9s_shows_a_past_moment_of_a_recording(demo, tmp_path):
    pods = demo.get("/kube/default/621/api/v1/pods")["items"]
    with k9s(demo, tmp_path, "--at", "621") as terminal:
        terminal.await_text(f"pods(all)[{len(pods)}]", "t5-pretrain-725")
        terminal.type("y")
        terminal.await_text("apiVersion: v1", "kind: Pod")
        terminal.press("Escape")
        terminal.await_text("pods(all)")
        assert re.search(r"gru4-gpu-000 +NotReady", show(terminal, "nodes", "NotReady"))
        show(terminal, "ns", "namespaces(all)", "ranking")
