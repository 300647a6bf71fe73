"""A time that reckon prints can be given back, and shows what was printed."""

import json
from datetime import datetime
from urllib.parse import quote

from harness import node


def stamped(name, time):
    return json.dumps(json.loads(node(name)) | {"time": time}) + "\n"


def test_a_findings_time_shows_the_finding(demo):
    header, row = demo.cli("get", "findings", "--from", "0", "--type", "Overcommitted").stdout.splitlines()
    since, until = (row.split()[header.split().index(title)] for title in ("SINCE", "UNTIL"))
    assert "." not in since
    seconds = str(int(datetime.fromisoformat(since).timestamp()))
    for point in (since, since.replace("T", " ").replace("Z", " UTC"), since[11:], seconds):
        assert "Overcommitted" in demo.cli("get", "findings", "--at", point).stdout
        assert demo.names(f"/v1/findings?type=Overcommitted&at={quote(point)}") == ["gru4-gpu-000"]
    assert "Overcommitted" in demo.cli("diff", "--from", since, "--to", since).stdout
    assert "Overcommitted" in demo.cli("get", "findings", "--from", "0", "--to", since, "--min-age", "0").stdout
    assert demo.names(f"/v1/findings?type=Overcommitted&at={until}") == []


def test_only_a_time_without_decimals_covers_its_second(server):
    server.post("".join(stamped(f"n{i}", f"2026-03-02T09:00:{s}Z") for i, s in enumerate(("06.2", "06.25", "07"))))
    for point, seq in (("05", 0), ("06.0", 0), ("06.2", 1), ("06", 2), ("07", 3)):
        assert server.get(f"/v1/status?at=2026-03-02T09:00:{point}Z")["seq"] == seq
        assert len(server.get(f"/kube/default/2026-03-02T09:00:{point}Z/api/v1/nodes")["items"]) == seq
        local = server.cli("status", "-o", "json", "--at", f"2026-03-02 18:00:{point}", env={"TZ": "Asia/Tokyo"})
        assert json.loads(local.stdout)["seq"] == seq
    for point, seq in (("-1w", 3), ("yesterday", 3), ("2026-03-02T09:00Z", 0), ("1772442006", 2)):
        assert json.loads(server.cli("status", "-o", "json", "--at", point).stdout)["seq"] == seq
        assert server.get(f"/v1/status?at={point}")["seq"] == seq
