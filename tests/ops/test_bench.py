"""The benchmarks are not timed here. A tiny run shows that each part works."""

import subprocess

from batch_systems import is_built
from harness import ROOT, missing
from kafka import is_installed


def test_a_tiny_run_gives_every_figure_and_a_chart(kubernetes, peers, tmp_path):
    if not is_installed():
        missing("Kafka is not installed: run ops/test")
    output = subprocess.check_output([ROOT / "ops/bench", "--quick", "--chart", tmp_path / "chart.svg"], text=True)
    for figure in ("against etcd", "DISTINCT ON", "/healthz", "fdatasync", "informer", "filter", "in one job", "Kafka"):
        assert figure in output
    assert "against DuckDB" in output and "simulating 300 jobs" in output
    assert output.count("against ClickHouse") == 3
    assert "a step on" in output and "live Events" in output and "an idle cluster" in output
    assert "until usable" in output and "a frame of a drag" in output
    assert "against Volcano alone" in output or not is_built("volcano")
    assert "against PostgreSQL" in (tmp_path / "chart.svg").read_text()
