"""What is shipped: the install, the .deb, and the manifests."""

import gzip
import re
import shutil
import ssl
import subprocess

import harness
import yaml
from certificates import make_certificate
from cluster import add_node, await_synced, direct, write_kubeconfig
from controlplane import ControlPlane
from harness import ROOT, Server


def test_cmake_installs_a_program_that_runs(tmp_path):
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", tmp_path], check=True, capture_output=True)
    assert subprocess.check_output([tmp_path / "bin" / "reckon", "--version"], text=True).startswith("reckon ")


def test_the_deb_names_its_libraries_and_runs_the_demo_and_its_config(tmp_path, monkeypatch):
    package = ROOT / subprocess.check_output([ROOT / "ops" / "package"], text=True).split()[-1]
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    assert "librocksdb" in depends and "librdkafka" in depends
    subprocess.run(["dpkg-deb", "-x", package, tmp_path], check=True)
    licenses = (tmp_path / "usr/share/doc/reckon/console-licenses.txt").read_text()
    assert all(f"{library}\n\n" in licenses for library in ("preact", "d3-scale", "d3-time"))
    unit = (tmp_path / "lib/systemd/system/reckon.service").read_text()
    assert "ExecStart=/usr/bin/reckon serve --config /etc/reckon/reckon.yaml" in unit
    assert subprocess.check_output([tmp_path / "usr/bin/kubectl-reckon", "--version"], text=True).startswith("reckon ")
    for shared in ("man/man1/reckon.1.gz", "bash-completion/completions/reckon", "zsh/vendor-completions/_reckon"):
        assert (tmp_path / "usr/share" / shared).stat().st_size > 0
    monkeypatch.setattr(harness, "RECKON", tmp_path / "usr/bin/reckon")
    monkeypatch.chdir(tmp_path)
    for command, flags, count in (("demo", (), 8), ("serve", ("--config", tmp_path / "etc/reckon/reckon.yaml"), 0)):
        server = Server(tmp_path / command, *flags, command=command)
        try:
            assert len(server.names("/v1/nodes")) >= count and b"<title>reckon" in server.raw("/")
        finally:
            server.stop()

    (tmp_path / "audit.log.gz").write_bytes(gzip.compress((harness.SAMPLES / "exports/audit.jsonl").read_bytes()))
    harness.reckon("ingest", "audit.log.gz", "--data", "store")
    explanation = harness.reckon("explain", "pod", "victim", "--data", "store").stdout
    assert "was preempted for Pod default/urgent" in explanation and "system:kube-scheduler" in explanation


def test_the_manuals_overlay_applies_and_its_config_and_account_are_enough(kubernetes, serve, tmp_path):
    shutil.copytree(ROOT / "ops" / "kubernetes", tmp_path / "base")
    manual = (ROOT / "docs" / "operations.md").read_text()
    overlay = yaml.safe_load(re.search(r"```yaml\n(namespace:.*?)```", manual, re.DOTALL)[1])
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    make_certificate(tmp_path, "tls")
    (tmp_path / "tokens").write_text("0123456789abcdef read")
    namespace = overlay["namespace"]
    with ControlPlane(controllers=True) as plane:
        plane.kubectl("apply", "--dry-run=client", "--validate=strict", "-k", str(tmp_path / "base"))
        plane.kubectl("create", "namespace", namespace)
        plane.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        plane.kubectl("apply", "--validate=strict", "-k", str(tmp_path))
        harness.eventually(
            lambda: plane.kubectl("get", "pods,pvc", "-n", namespace, "-o", "name").count(b"reckon-0") == 2
        )

        def rights(account):
            return plane.kubectl("auth", "can-i", "--list", f"--as=system:serviceaccount:{namespace}:{account}")

        assert all(word not in rights("reckon") for word in (b"secrets", b"delete", b"binding"))
        assert b"delete" in rights("reckon-reap")
        overlay["components"] += ["base/components/bind", "base/components/schedule"]
        (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
        plane.kubectl("apply", "--validate=strict", "-k", str(tmp_path))
        harness.eventually(lambda: all(b"pods/binding" in rights(name) for name in ("reckon", "reckon-schedule")))

        # No kubelet runs the pod, so this stands in for it, with its files in another place.
        objects = f"/api/v1/namespaces/{namespace}"
        pod = plane.client.get(objects + "/pods/reckon-0")["spec"]
        assert pod["containers"][0]["image"].startswith("registry.example.com/reckon:")
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        for name, key in (("tokens", "tokens"), ("tls", "tls.key")):
            assert key in plane.client.get(f"{objects}/secrets/{volumes[name]['secret']['secretName']}")["data"]
        settings = plane.client.get(f"{objects}/configmaps/{volumes['config']['configMap']['name']}")
        config = yaml.safe_load(settings["data"]["reckon.yaml"])
        mounts = pod["containers"][0]["volumeMounts"]
        for key in ("data", "tokenFile", "tlsCert", "tlsKey"):
            assert any(config[key].startswith(mount["mountPath"] + "/") for mount in mounts)
            config[key] = config[key].rsplit("/", 1)[1]
        (tmp_path / "reckon.yaml").write_text(yaml.safe_dump(config | {"inCluster": False}))
        token = plane.kubectl("create", "token", "reckon", "-n", namespace).decode().strip()
        kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", direct(plane), {"token": token})
        server = serve("--config", tmp_path / "reckon.yaml", "--kubeconfig", kubeconfig)
        server.tls = ssl.create_default_context(cafile=tmp_path / "tls.crt")
        harness.eventually(lambda: server.call("GET", "/readyz")[0] == 200)
        server.headers = {"Authorization": "Bearer 0123456789abcdef"}
        add_node(plane, "n1")
        await_synced(server)
        harness.eventually(lambda: server.names("/v1/nodes") == ["n1"])
        assert all(source["state"] == "Watching" for source in server.get("/v1/status")["sources"])
