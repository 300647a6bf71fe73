"""The installed plugin, completions and manual page, in the real kubectl, bash, zsh and man."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from controlplane import find_binary
from harness import GPU_INCIDENT, RECKON, missing, reckon
from terminal import Terminal


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", Path(RECKON).parent, "--prefix", folder], check=True, capture_output=True)
    return folder


def need(*programs):
    if not all(map(shutil.which, programs)):
        missing(f"{' or '.join(programs)} is not installed: run ops/test")


def commands():
    return re.findall(r"^  (\w+)", reckon("--help").stdout.split("Subcommands:")[1], re.MULTILINE)


def test_kubectl_runs_and_completes_the_plugin(prefix, kubernetes, tmp_path):
    environment = {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}", "HOME": str(tmp_path)}

    def kubectl(*args):
        return subprocess.check_output([find_binary("kubectl"), *args], env=environment, text=True, cwd=tmp_path)

    kubectl("reckon", "ingest", GPU_INCIDENT, "--data", "store")
    assert "gpu-1" in kubectl("reckon", "get", "nodes", "--data", "store")
    assert kubectl("__complete", "reckon", "get", "fi").split() == ["findings", ":4"]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_shell_completes_commands_options_values_and_files(prefix, shell, tmp_path):
    need("tmux", shell)
    (tmp_path / "incident.jsonl").touch()
    (tmp_path / ".bashrc").write_text(f"source {prefix}/share/bash-completion/completions/reckon; PS1='ready> '")
    (tmp_path / ".zshrc").write_text(
        f"fpath+={prefix}/share/zsh/vendor-completions; autoload compinit; compinit -u; bindkey -e; PS1='ready> '"
    )
    with Terminal([shell, "-i"], tmp_path, {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}) as terminal:
        terminal.await_text("ready>")
        for typed, completed in (
            ("expl", "explain"),
            ("--cluster get ge", "--cluster get get"),
            ("get fi", "get findings"),
            ("get tasks --phase Ru", "get tasks --phase Running"),
            ("get nodes --output=js", "get nodes --output=json"),
            ("diff --from 10:30 --timez", "diff --from 10:30 --timezone"),
            ("usage --from yes", "usage --from yesterday"),
            ("ingest inc", "ingest incident.jsonl"),
            ("help us", "help usage"),
        ):
            terminal.type("reckon " + typed, "Tab")
            terminal.await_text("ready> reckon " + completed)
            terminal.press("C-u")


def test_every_command_and_option_is_completed_and_in_the_manual_page(prefix):
    need("man")
    shown = subprocess.run(
        ["man", "--warnings", "-M", prefix / "share" / "man", "reckon"],
        capture_output=True,
        text=True,
        env=os.environ | {"MANWIDTH": "200"},
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "RECKON_CLUSTER" in shown.stdout
    assert {"get", "serve"} < set(commands()) == set(re.findall(r"^\w+", reckon("__complete", "").stdout, re.MULTILINE))
    for command in commands():
        flags = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", reckon("help", command).stdout, re.MULTILINE))
        assert "--help" in flags <= set(reckon("__complete", command, "--").stdout.split())
        section = re.search(rf"^   reckon {command}\n(.*?)^ {{0,3}}\S", shown.stdout, re.MULTILINE | re.DOTALL)[1]
        assert [flag for flag in flags if flag not in section] == ["--help"]
