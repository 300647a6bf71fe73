"""`reckon simulate`, on a generated workload whose true answers a plain model gives."""

import json
import math

import pytest
import training
from harness import Server, reckon

NODES = 10
JOBS = training.make_jobs(600, NODES)
PLAIN = ("--packing", "first", "--patience", "never")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("recorded"))
    server.post(b"".join(training.events(JOBS, NODES)))
    yield server
    server.kill()


def simulate(server, *flags):
    return json.loads(server.cli("simulate", *flags, "-o", "json").stdout)


def true_waits(nodes):
    waits = sorted(60 * (start - job.created) for job, (start, _) in training.first_fit(JOBS, nodes).items())
    ranks = {name: math.ceil(len(waits) * percent / 100) for name, percent in (("p50", 50), ("p95", 95), ("max", 100))}
    return {"count": len(waits)} | {name: waits[rank - 1] for name, rank in ranks.items()}


@pytest.mark.parametrize("nodes", [3, 8, 10, 13])
def test_the_plain_policy_gives_the_waits_of_first_fit(recorded, nodes):
    reply = simulate(recorded, "--nodes", nodes, *PLAIN)
    assert reply["simulated"]["waits"] == true_waits(nodes)
    assert reply["simulated"]["neverStarted"] == sum(job.gpus * job.pods > 8 * nodes for job in JOBS)
    assert reply["recorded"]["waits"] == true_waits(NODES)
    assert reply["unchanged"] == reply["recorded"]
    assert reply["reproduction"]["jobsAsRecorded"] == len(JOBS)


def test_patience_cuts_the_longest_wait_and_the_record_is_that_of_usage(recorded):
    reply = simulate(recorded, "--patience", "2h")
    assert reply["simulated"]["waits"]["max"] < reply["recorded"]["waits"]["max"]
    usage = {item["group"]["queue"]: item for item in recorded.get("/v1/usage?by=queue")["items"]}
    assert [row["queue"] for row in reply["recorded"]["byQueue"]] == sorted(usage)
    for row in reply["recorded"]["byQueue"]:
        assert row["waits"] == usage[row["queue"]]["waits"]
        assert row["gpuHours"] == pytest.approx(usage[row["queue"]]["gpuHours"])


def test_the_table_has_both_sides_and_the_limits_and_progress_goes_to_stderr(recorded):
    done = recorded.cli("simulate", "--nodes", 8, "--packing", "tight")
    assert ["Nodes", "10", "8", "10"] in [line.split() for line in done.stdout.splitlines()]
    for words in ("RECORDED", "SIMULATED", "gangs", "600 of 600 jobs", "Quotas", "Preemption", "cut off"):
        assert words in done.stdout
    advice = "That is with --packing first --patience never."
    assert advice in done.stdout and advice not in recorded.cli("simulate", "--nodes", 8, *PLAIN).stdout
    assert {line.split(":")[0] for line in done.stderr.splitlines()} == {"reading", "simulating", "checking"}


def test_wrong_usage_is_refused_before_and_after_progress_has_begun(recorded):
    for flag, value, words in (
        ("--nodes", 10**9, "at most 20000"),
        ("--nodes", "pool=none:3", "no node of the period matches"),
        ("--packing", "loose", "first or tight"),
        ("--patience", "soon", "or never"),
    ):
        assert words in recorded.cli("simulate", flag, value, status=2).stderr


def test_it_needs_no_server(tmp_path):
    reckon("ingest", "-", "--data", tmp_path / "store", stdin=b"".join(training.events(JOBS[:20], NODES)).decode())
    assert json.loads(reckon("simulate", "--data", tmp_path / "store", "-o", "json").stdout)["simulated"]["jobs"] == 20
