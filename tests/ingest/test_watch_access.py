"""Credentials, RBAC, scope and several clusters."""

import base64
import json
import socket
import subprocess
from contextlib import closing

import pytest
from cluster import add_pod, await_synced, direct, install_crd, records, sources, write_kubeconfig
from controlplane import ControlPlane
from harness import ROOT, eventually, reckon
from proxies import Tunnel


@pytest.fixture(scope="module")
def plane(kubernetes):
    with ControlPlane() as plane:
        plane.kubectl("apply", "-f", ROOT / "ops" / "kubernetes" / "rbac.yaml")
        for namespace in ("ml", "ses"):
            plane.kubectl("create", "namespace", namespace)
        add_pod(plane, "here")
        add_pod(plane, "there", "ml")
        yield plane


def assert_watches(server, query=""):
    await_synced(server, query=query)
    assert server.names("/v1/tasks" + query) == ["here", "there"]


def account_token(plane, name="reckon"):
    return plane.kubectl("create", "token", name, "-n", "reckon").decode().strip()


def test_the_shipped_rbac_is_enough_for_all_that_is_watched(plane, serve, tmp_path):
    install_crd(plane, "ray.io", "v1", "RayCluster")
    install_crd(plane, "kueue.x-k8s.io", "v1beta2", "Workload")
    goals = '--from-literal=goals=[{"id": "g1", "name": "radar"}]'
    plane.kubectl("create", "configmap", "waggle-plugin-scheduler-goals", "-n", "ses", goals)
    plane.kubectl("create", "configmap", "private", "-n", "ses")
    config = write_kubeconfig(tmp_path / "config", direct(plane), {"token": account_token(plane)})
    server = serve("--kubeconfig", config)
    assert_watches(server)
    assert {name: source["state"] for name, source in sources(server).items()} == dict.fromkeys(
        [
            "discovery",
            "Pod",
            "Node",
            "Event",
            "Namespace",
            "PersistentVolume",
            "PersistentVolumeClaim",
            "ResourceQuota",
            "CustomResourceDefinition.apiextensions.k8s.io",
            "DeviceClass.resource.k8s.io",
            "ResourceClaim.resource.k8s.io",
            "ResourceClaimTemplate.resource.k8s.io",
            "ResourceSlice.resource.k8s.io",
            "Job.batch",
            "PriorityClass.scheduling.k8s.io",
            "RayCluster.ray.io",
            "Workload.kueue.x-k8s.io",
            "ConfigMap/ses/waggle-plugin-scheduler-goals",
        ],
        "Watching",
    )
    assert server.names("/v1/jobs") == ["radar"]
    assert server.names("/v1/objects?kind=ConfigMap") == ["waggle-plugin-scheduler-goals"]
    assert "agree with the cluster" in server.cli("verify", "--kubeconfig", config).stdout


def test_a_forbidden_kind_is_reported_with_its_rule_and_the_rest_go_on(plane, serve, tmp_path):
    plane.kubectl("create", "serviceaccount", "narrow", "-n", "reckon")
    plane.kubectl("create", "clusterrole", "narrow", "--verb=list,watch", "--resource=pods,nodes")
    plane.kubectl("create", "clusterrolebinding", "narrow", "--clusterrole=narrow", "--serviceaccount=reckon:narrow")
    config = write_kubeconfig(tmp_path / "config", direct(plane), {"token": account_token(plane, "narrow")})
    server = serve("--kubeconfig", config)
    eventually(lambda: server.call("GET", "/readyz")[0] == 200)
    assert server.names("/v1/tasks") == ["here", "there"]
    assert not server.get("/v1/jobs")["synced"]

    rules = [
        sources(server)[name]["message"].split("ClusterRole: ")[1]
        for name in sources(server)
        if name in ("Job.batch", "RayCluster.ray.io")
    ]
    plane.kubectl(
        "patch",
        "clusterrole",
        "narrow",
        "--type=json",
        "-p",
        str([{"op": "add", "path": "/rules/-", "value": "@"}] * len(rules)).replace("'@'", "%s") % tuple(rules),
    )
    await_synced(server)
    assert sources(server)["Event"]["state"] == "Forbidden"
    assert server.get("/v1/nodes?at=now")["synced"]


def test_the_rbac_of_before_the_optional_kinds_stays_synced_and_says_what_is_unseen(kubernetes, serve, tmp_path):
    shipped = ROOT / "ops" / "kubernetes" / "rbac.yaml"
    older = [line for line in shipped.read_text().splitlines() if "argoproj.io" not in line and "run.ai" not in line]
    (tmp_path / "older.yaml").write_text("\n".join(older))
    with ControlPlane() as plane:
        plane.kubectl("apply", "-f", tmp_path / "older.yaml")
        workflows = install_crd(plane, "argoproj.io", "v1alpha1", "Workflow")
        install_crd(plane, "scheduling.run.ai", "v2alpha2", "PodGroup")
        flow = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow"}
        uid = plane.client.post(workflows, flow | {"metadata": {"name": "flow"}})["metadata"]["uid"]
        metadata = {
            "name": "step",
            "annotations": {"pod-group-name": "gang"},
            "ownerReferences": [flow | {"name": "flow", "uid": uid, "controller": True}],
        }
        spec = {"containers": [{"name": "main", "image": "work"}]}
        plane.client.post("/api/v1/namespaces/default/pods", {"metadata": metadata, "spec": spec})
        config = write_kubeconfig(tmp_path / "config", direct(plane), {"token": account_token(plane)})
        server = serve("--kubeconfig", config)
        await_synced(server)
        unseen = ["PodGroup.scheduling.run.ai", "Workflow.argoproj.io"]
        eventually(lambda: server.get("/v1/jobs")["gaps"] == unseen)
        eventually(lambda: "workflows" in (sources(server)["Workflow.argoproj.io"]["message"] or ""))
        assert server.call("GET", "/readyz")[0] == 200
        assert server.get("/v1/tasks")["items"][0]["missingJob"] is None
        assert server.get("/v1/findings")["items"] == []
        cause = server.get("/v1/explain?kind=task&namespace=default&name=step")["causes"][0]
        assert cause["code"] == "Unknown" and "PodGroup.scheduling.run.ai" in cause["message"]

        plane.kubectl("apply", "-f", shipped)
        eventually(lambda: server.names("/v1/jobs") == ["flow"] and server.get("/v1/jobs")["gaps"] == [])
        assert [finding["type"] for finding in server.get("/v1/findings")["items"]] == ["MissingGroup"]
        server.stop()


def test_namespace_narrows_and_watch_adds(plane, serve):
    plane.kubectl("create", "secret", "generic", "key", "-n", "ml", "--from-literal=password=hunter2")
    server = serve("--kubeconfig", plane.kubeconfig)
    assert_watches(server)
    server.stop()
    server.flags = ("--kubeconfig", plane.kubeconfig, "-n", "ml", "--watch", "secrets,deploy,widgets")
    server.start()
    await_synced(server)
    assert {"Pod/ml", "Node", "Secret/ml", "Deployment.apps/ml"} <= sources(server).keys()
    assert sources(server)["--watch widgets"]["state"] == "NotServed"
    assert server.names("/v1/tasks") == ["there"], "what is no longer watched would go stale"
    assert [line["object"]["data"] for line in records(server, "ADDED") if line["object"]["kind"] == "Secret"] == [
        {"password": ""}
    ]
    assert server.get("/v1/nodes?at=now")["synced"]


def test_a_client_certificate_through_a_proxy_under_another_name(plane, serve, tmp_path):
    for command in (
        "req -newkey rsa:2048 -nodes -keyout key -out csr -subj /O=system:masters/CN=me",
        f"x509 -req -in csr -CA {plane.ca} -CAkey {plane.dir}/tls.key -days 1 -out crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    user = {"client-certificate": "crt", "client-key-data": base64.b64encode((tmp_path / "key").read_bytes()).decode()}
    with closing(Tunnel(plane)) as tunnel:
        cluster = direct(plane) | {"proxy-url": tunnel.url, "tls-server-name": "api.example.com"}
        assert_watches(serve("--kubeconfig", write_kubeconfig(tmp_path / "config", cluster, user)))
        assert {path for _, path in tunnel.requests} == {f"127.0.0.1:{plane.port}"}


@pytest.mark.parametrize("change", [{"tls-server-name": "other.example.com"}, {"certificate-authority": ""}])
def test_a_server_that_cannot_prove_itself_is_refused(plane, serve, tmp_path, change):
    server = serve(
        "--kubeconfig", write_kubeconfig(tmp_path / "config", direct(plane) | change, {"token": plane.token})
    )
    eventually(lambda: "certificate" in (sources(server)["discovery"]["message"] or ""))
    assert server.names("/v1/tasks") == []


def test_a_token_file_is_read_again(plane, serve, tmp_path):
    (tmp_path / "token").write_text("expired\n")
    server = serve("--kubeconfig", write_kubeconfig(tmp_path / "config", direct(plane), {"tokenFile": "token"}))
    eventually(lambda: "renew the credentials" in (sources(server)["discovery"]["message"] or ""))
    (tmp_path / "token").write_text(plane.token + "\n")
    assert_watches(server)
    assert plane.token not in server.log.read_text()


def test_an_exec_plugin_runs_again_only_when_its_token_is_refused(plane, serve, tmp_path):
    plugin = tmp_path / "plugin"
    plugin.write_text(
        '#!/bin/sh\n[ -e "$RUNS" ] && token=$1 || token=stale\necho "$KUBERNETES_EXEC_INFO" >>"$RUNS"\n'
        """printf '{"kind": "ExecCredential", "status": {"token": "%s"}}' "$token"\n"""
    )
    plugin.chmod(0o755)
    user = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "args": [plane.token]}
    user |= {"env": [{"name": "RUNS", "value": str(tmp_path / "runs")}], "provideClusterInfo": True}
    assert_watches(serve("--kubeconfig", write_kubeconfig(tmp_path / "config", direct(plane), {"exec": user})))
    runs = [json.loads(line)["spec"]["cluster"]["server"] for line in (tmp_path / "runs").read_text().splitlines()]
    assert runs == [direct(plane)["server"]] * 2

    user |= {"command": "no-such-plugin", "installHint": "ask for the plugin"}
    server = serve("--kubeconfig", write_kubeconfig(tmp_path / "config", direct(plane), {"exec": user}))
    eventually(lambda: "ask for the plugin" in (sources(server)["discovery"]["message"] or ""))


@pytest.mark.parametrize("by_file", [False, True])
def test_a_dead_cluster_does_not_hold_up_another(plane, serve, tmp_path, monkeypatch, by_file):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        dead = {"server": f"https://127.0.0.1:{unanswered.getsockname()[1]}"}
        write_kubeconfig(tmp_path / "a", dead, {}, "admin@dead")
        write_kubeconfig(tmp_path / "b", direct(plane), {"token": plane.token}, "live")
        (tmp_path / "reckon.yaml").write_text(
            "clusters:\n- {name: admin-dead, kubeconfig: a}\n- {name: live, kubeconfig: b}\n"
        )
        monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/a:{tmp_path}/missing:{tmp_path}/b")
        server = (
            serve("--config", tmp_path / "reckon.yaml")
            if by_file
            else serve("--context", "admin@dead", "--context", "live")
        )
        assert_watches(server, "?cluster=live")
        eventually(lambda: server.call("GET", "/readyz")[0] == 200)
        assert server.call("GET", "/readyz?cluster=admin-dead")[0] == 503
        assert not server.get("/v1/status?cluster=admin-dead")["synced"]
        server.stop()


def test_nothing_is_watched_unless_a_flag_asks(plane, serve, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    assert sources(serve()) == {}


def test_a_mistake_in_the_access_stops_the_start(tmp_path):
    config = write_kubeconfig(tmp_path / "config", {"server": "https://127.0.0.1:1"}, {"tokenFile": "gone"})
    start = ["serve", "--data", tmp_path / "data", "--listen", "127.0.0.1:0"]
    assert f"cannot open {tmp_path}/gone" in reckon(*start, "--kubeconfig", config, status=1).stderr
    assert 'its contexts are "test"' in reckon(*start, "--kubeconfig", config, "--context", "prod", status=1).stderr
    assert "run in a pod" in reckon(*start, "--in-cluster", status=1, env={"KUBERNETES_SERVICE_HOST": ""}).stderr
    assert "need --kubeconfig" in reckon(*start, "--watch", "secrets", status=2).stderr
    assert not (tmp_path / "data").exists()
