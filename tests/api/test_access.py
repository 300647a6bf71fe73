"""Tokens, TLS, limits, draining, logs and the config file, over real connections."""

import json
import select
import signal
import socket
import ssl
import subprocess
from contextlib import ExitStack

import pytest
from certificates import make_certificate
from controlplane import find_binary
from harness import eventually, node, reckon

TOKENS = {scope: scope * 4 for scope in ("read", "reserve", "ingest", "metrics")}


@pytest.fixture
def secured(serve, tmp_path):
    for name in ("server", "scheduler", "stranger"):
        make_certificate(tmp_path, name)
    lines = [f"{token} {scope}" for scope, token in TOKENS.items()] + ["cn=scheduler read,reserve"]
    (tmp_path / "tokens").write_text("\n".join(lines))
    flags = {
        "token-file": "tokens",
        "tls-cert": "server.crt",
        "tls-key": "server.key",
        "tls-client-ca": "scheduler.crt",
    }
    server = serve(*(f"--{flag}={tmp_path / name}" for flag, name in flags.items()))
    server.tls = ssl.create_default_context(cafile=tmp_path / "server.crt")
    return server


def test_it_refuses_to_listen_beyond_loopback_without_being_told(tmp_path):
    for command in ("serve", "demo"):
        refusal = reckon(command, "--data", tmp_path, "--listen", "0.0.0.0:0", status=1).stderr
        assert "--token-file, or --allow-unauthenticated" in refusal


def test_each_route_needs_its_scope(secured):
    for path, operations in secured.get("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            for scope, token in (TOKENS | {None: "wrong"}).items():
                with secured.connect() as connection:
                    url = path.format(
                        cluster="default", id="x", point="now", rest="api", review="selfsubjectrulesreviews"
                    )
                    connection.request(method.upper(), url, "{}", {"Authorization": f"Bearer {token}"})
                    status = connection.getresponse().status
                # An access review needs no scope, but is of a caller whom the server knows.
                if "{review}" in path and scope is None:
                    assert status == 401
                elif operation["x-scope"] in ("open", scope) or (operation["x-scope"], scope) == ("metrics", "read"):
                    assert status not in (401, 403), (path, scope)
                else:
                    assert status == (403 if scope else 401), (path, scope)


def test_readiness_names_no_cluster(secured):
    status, reply = secured.call("GET", "/readyz?cluster=other")
    assert status == 404 and "default" not in reply["error"]["message"]


def test_tls_files_that_cannot_be_used_are_named(tmp_path):
    for name in ("one", "other"):
        make_certificate(tmp_path, name)
    lock = "openssl pkey -in one.key -aes256 -passout pass:word -out locked.key"
    subprocess.run(lock.split(), cwd=tmp_path, check=True)
    for key, cause in (("missing.key", "No such file"), ("other.key", "mismatch"), ("locked.key", "no passphrase")):
        flags = ("--listen", "127.0.0.1:0", "--tls-cert", tmp_path / "one.crt", "--tls-key", tmp_path / key)
        refusal = reckon("serve", "--data", tmp_path / "store", "--log-format", "json", *flags, status=1).stderr
        message = json.loads(refusal.splitlines()[-1])["message"]
        assert key in message and cause in message


def test_a_handshake_that_trickles_is_cut_off(serve, tmp_path):
    make_certificate(tmp_path, "tls")
    server = serve("--read-timeout", "1s", "--tls-cert", tmp_path / "tls.crt", "--tls-key", tmp_path / "tls.key")
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        # The start of a record of 16,000 bytes.
        client.sendall(bytes.fromhex("1603013e80"))
        eventually(lambda: client.send(b"1") and bool(select.select([client], [], [], 0.2)[0]))


def test_commands_and_kubectl_get_in_by_token_or_certificate(secured, tmp_path, kubernetes):
    trust = ("--server-ca", tmp_path / "server.crt")

    def shown(name):
        return (*trust, "--client-cert", tmp_path / f"{name}.crt", "--client-key", tmp_path / f"{name}.key")

    secured.cli("ingest", "-", *trust, stdin=node("n1"), env={"RECKON_TOKEN": TOKENS["ingest"]})
    assert "RECKON_TOKEN" in secured.cli("get", "nodes", *trust, status=1).stderr
    assert "--server-ca" in secured.cli("get", "nodes", status=1).stderr
    assert "n1" in secured.cli("get", "nodes", *shown("scheduler")).stdout
    assert "scope ingest" in secured.cli("rebuild", *shown("scheduler"), status=1).stderr
    assert not secured.cli("get", "nodes", *shown("stranger"), status=1).stdout
    for flags, env in ((trust, {"RECKON_TOKEN": TOKENS["read"]}), (shown("scheduler"), {})):
        (tmp_path / "kubeconfig").write_text(secured.cli("kubeconfig", *flags, env=env).stdout)
        command = [find_binary("kubectl"), "--kubeconfig", tmp_path / "kubeconfig", "--cache-dir", tmp_path / "cache"]
        assert subprocess.check_output([*command, "get", "nodes", "-o", "name"], text=True) == "node/n1\n"


def test_tokens_and_certificates_are_renewed_without_a_restart(secured, tmp_path):
    def status(token):
        return secured.call("GET", "/v1/nodes", headers={"Authorization": f"Bearer {token}"})[0]

    tokens, renewed = tmp_path / "tokens", "renewed" * 3
    tokens.write_text(f"{renewed} read")
    secured.process.send_signal(signal.SIGHUP)
    eventually(lambda: status(renewed) == 200)
    assert status(TOKENS["read"]) == 401

    tokens.write_text("short read")
    (tmp_path / "server.key").write_text("")
    eventually(lambda: secured.log.read_text().count("stays in force") == 2)
    assert status(renewed) == 200

    make_certificate(tmp_path, "server")
    secured.tls = ssl.create_default_context(cafile=tmp_path / "server.crt")
    eventually(lambda: status(renewed) == 200)

    tokens.write_text("# Nobody.")
    eventually(lambda: status(renewed) == 401)
    assert secured.call("GET", "/v1/nodes")[0] == 401
    assert "has no token" in reckon("serve", "--data", tmp_path / "unused", "--token-file", tokens, status=1).stderr


def reply_to(connection, text):
    connection.sendall(text.encode())
    return connection.makefile().read()


def test_each_limit_has_a_clear_refusal(serve):
    server = serve("--max-connections", "2", "--read-timeout", "1s", "--idle-timeout", "3s")
    with ExitStack() as stack:

        def connect():
            return stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))

        idle, slow = connect(), connect()
        assert "limit of 2 connections" in reply_to(connect(), "GET /v1/nodes HTTP/1.0\r\n\r\n")
        assert server.call("GET", "/healthz")[0] == 200
        assert "headers did not arrive within 1s" in reply_to(slow, "GET /healthz HTTP/1.1\r\nHost:")
        assert idle.recv(1) == b""

    # The server may not have noticed yet that those are closed.
    def stall():
        with socket.create_connection(("127.0.0.1", server.port)) as stalled:
            reply = reply_to(stalled, "POST /v1/events HTTP/1.1\r\nContent-Length: 999\r\n\r\n" + node("kept"))
        return "limit of 2 connections" not in reply and reply

    reply = eventually(stall)
    assert " 408 " in reply and '"accepted":1' in reply


def test_sigterm_lets_a_request_finish(server):
    body = node("first") + node("second")
    with socket.create_connection(("127.0.0.1", server.port)) as sender, server.connect() as idle:
        idle.request("GET", "/healthz")
        idle.getresponse().read()
        sender.sendall(f"POST /v1/events HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{node('first')}".encode())
        server.get("/v1/cluster?minSeq=1")
        server.process.terminate()
        assert idle.sock.recv(1) == b""
        assert '{"accepted":2,' in reply_to(sender, node("second"))
    assert server.process.wait(60) == 0


def test_a_config_file_covers_the_flags(serve, tmp_path):
    config = tmp_path / "reckon.yaml"
    (tmp_path / "tokens").write_text(TOKENS["read"] + " read")
    config.write_text(
        "\ufeff---\r\nlisten: 127.0.0.1:1\r\ntokenFile: tokens\r\n"
        "logFormat: json\r\nredact: true\r\nonlyCluster: [a, b]\r\n---"
    )
    server = serve("--config", config)
    assert "tokens on, TLS off, redaction on, retention off" in server.log.read_text()
    assert server.call("GET", "/v1/clusters")[0] == 401
    assert server.call("GET", "/v1/clusters", headers={"Authorization": f"Bearer {TOKENS['read']}"})[1]["items"] == [
        "a",
        "b",
    ]
    assert json.loads(server.log.read_text().splitlines()[-1]) | {"time": ""} == {
        "time": "",
        "level": "info",
        "message": f"serving on {server.url}",
    }
    for text, cause in (
        ("retian: 3d", '"retian" is not a known key'),
        ("retain: soon", "--retain: give a duration"),
        ("retain: 3d\n---\nredact: true", "line 3: this is in a second YAML document"),
        ("tokenFile:", '"tokenFile" has no value'),
        ("redact: false\nredact: true", '"redact" is given twice'),
        ("redact: maybe", "give true or false"),
        ("redactAnnotation: '*/key'", "would match nothing"),
        ("- redact", "not a map of settings"),
    ):
        config.write_text(text)
        assert cause in reckon("serve", "--data", tmp_path / "unused", "--config", config, status=1).stderr
    assert "is empty" in reckon("serve", "--data", tmp_path / "unused", "--token-file", "", status=2).stderr
