"""Each page of the console, on the demo's recordings."""

import csv
import json
from datetime import datetime

import pytest
from harness import SAMPLES, eventually
from scenes import GPU, event, job_at, node_at, pod_at, time_at
from selenium.webdriver import Keys

NAMES = "tbody td.main .name"
PAGES = [
    "at=722",
    "at=722&page=nodes",
    "at=722&page=jobs",
    "page=pods",
    "cluster=kueue&at=177&page=quotas",
    "page=usage",
    "cluster=kueue&page=what-if&nodes=4&run=true",
    "at=722&kind=Node&name=gru4-gpu-000",
    "cluster=kueue&at=260&kind=Job.batch&namespace=team-a&name=a-borrow",
    "cluster=kueue&kind=Pod&namespace=team-a&name=a-borrow-t85rq",
    "cluster=kueue&at=177&kind=ClusterQueue&name=cq-a",
]
# The texts whose contrast with what is behind them is under 4.5:1.
FAINT = """
    const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
        .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
    const ground = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
    };
    return [...document.body.querySelectorAll(":not(:disabled)")].filter((element) => {
        if (![...element.childNodes].some((child) => child.nodeType === 3 && child.data.trim())) return false;
        const [a, b] = [getComputedStyle(element).color, ground(element)].map((colour) => luminance(colour) + 0.05);
        return Math.max(a / b, b / a) < 4.5;
    }).map((element) => element.textContent)"""


def period_of(page):
    return [datetime.fromisoformat(page.place[key]) for key in ("from", "to")]


def test_dragging_to_the_reboot_shows_the_node_overcommitted(page, demo):
    timeline = demo.get("/v1/timeline?type=Overcommitted")
    (reboot,) = timeline["findings"]
    start, end, since, until = (
        datetime.fromisoformat(text) for text in (timeline["from"], timeline["to"], reboot["since"], reboot["until"])
    )
    page.open(demo)
    page.shows("#fullest", "gru4-gpu-000")
    assert not page.texts(".tile.over")

    page.drag(1, (since + (until - since) * 0.85 - start) / (end - start))
    page.shows(".tile.over", "gru4-gpu-000")
    page.shows("#open-findings", "Overcommitted")
    page.click(".tile.over")
    page.shows("#history", "status.allocatable.nvidia.com/gpu")

    page.driver.refresh()
    page.shows("#evidence", "Overcommitted on Node gru4-gpu-000")
    requests = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
    assert requests and all(url.startswith(demo.url) for url in requests)


def test_the_chart_zooms_and_pans_and_back_undoes_each(page, demo):
    page.open(demo)
    page.drag(0.25, 0.5)
    start, end = period_of(page)
    assert 22 < (end - start).total_seconds() < 25
    page.drag(0.7, 0.2, ".time-axis")
    later = period_of(page)
    assert later[1] - later[0] == end - start and start < later[0] < end
    page.click("[aria-label='Zoom in']")
    assert period_of(page)[0] > later[0]
    page.driver.back()
    page.driver.back()
    assert period_of(page) == [start, end]
    page.shows("#capacity .note", start.strftime("%H:%M:%S"))
    page.click("#live")
    assert page.place == {} and page.texts("#state") == ["Live"]


def test_a_finding_of_the_period_leads_to_its_object_at_its_time(page, demo):
    page.open(demo)
    page.fill("search", "overcommitted")
    page.lists(f"#findings {NAMES}", ["gru4-gpu-000"])
    page.click(f"#findings {NAMES}")
    page.shows("h1", "Node gru4-gpu-000")
    page.shows("#open-findings", "6 requested, 0 allocatable")


def test_from_a_wait_to_who_holds_the_quota_and_back(page, demo):
    page.open(demo, "cluster=kueue&at=177")
    page.shows("#waits summary", "WaitsForQuota")
    page.click("#waits a", "team-a/a-wait")
    page.click("#explanation a", "team-a/a-borrow")
    assert page.place["uid"] == demo.get("/v1/jobs?cluster=kueue&at=177&name=a-borrow")["items"][0]["uid"]
    page.shows("#life .stretches", "Running", "Waiting")
    page.shows("#preemptions", "Job team-b/b-own")
    page.click(f"#pods {NAMES}", "a-borrow-t85rq")
    page.shows("#life", "Preempted", "team-b/b-own")
    page.click("#life a", "gpu-1")
    page.shows("#pods", "a-borrow-t85rq")
    assert page.place["at"] == "177"
    for title in ("Pod team-a/a-borrow-t85rq", "Job team-a/a-borrow", "Job team-a/a-wait", "Overview"):
        page.driver.back()
        page.lists("h1", [title])
    page.driver.forward()
    page.lists("h1", ["Job team-a/a-wait"])


def test_nodes_are_sorted_and_filtered_by_load_label_and_state(page, demo):
    page.open(demo, "page=nodes&at=722")
    assert page.texts(NAMES)[:3] == ["gru4-gpu-000", "gru4-gpu-002", "gru4-gpu-001"]
    page.click("th button", "cpu")
    assert page.texts(NAMES)[:2] == ["gru4-cpu-005", "gru4-cpu-000"]
    page.choose("[name=load]", "50-")
    assert page.texts(NAMES) == ["gru4-cpu-005"]
    page.choose("[name=load]", "")
    page.choose("[name=state]", "Cordoned")
    assert page.texts(NAMES) == ["gru4-cpu-001"]
    page.choose("[name=state]", "")
    page.fill("labelSelector", "kubernetes.io/hostname=gru4-cpu-003")
    assert page.texts(NAMES) == ["gru4-cpu-003"]


def test_a_node_has_its_devices_and_what_ran_on_it(page, server):
    server.post((SAMPLES / "questions/devices/dra-device-given-twice.jsonl").read_bytes())
    held = next(device for device in server.get("/v1/devices")["items"] if device["holders"])
    page.open(server, f"kind=Node&name={held['node']}")
    assert page.texts(f"#devices {NAMES}") == server.names(f"/v1/devices?node={held['node']}")
    assert len(page.texts("#pods .lifeline .running")) == len(server.names(f"/v1/runs?node={held['node']}")) > 0
    claim = next(holder for holder in held["holders"] if holder["kind"] == "ResourceClaim")
    page.click("#devices a", f"{claim['namespace']}/{claim['name']}")
    page.shows("#history", "added")
    assert not page.texts(".notice.bad")


def test_jobs_and_pods_are_searched_by_several_terms_and_paged(page, demo):
    page.open(demo, "page=jobs")
    page.fill("search", "finetune")
    page.choose("[name=cause]", "OOMKilled")
    assert page.texts(NAMES) == ["vit-finetune-734"]
    page.choose("[name=outcome]", "Deleted")
    page.shows("#jobs", "No job of this period matches")

    page.click("nav a", "Pods")
    page.click("th button", "Name")
    names = sorted(demo.names("/v1/runs"))
    assert page.texts(NAMES) == names[:50]
    page.click(".pager button", "Next")
    assert page.texts(NAMES) == names[50:100]
    page.open(demo, "page=pods&at=722&namespace=ranking&phase=Running&sort=name")
    assert page.texts(NAMES) == demo.names("/v1/tasks?at=722&namespace=ranking&phase=Running")


def test_quotas_are_a_tree_with_used_borrowed_and_waiting(page, demo):
    page.open(demo, "cluster=kueue&at=177&page=quotas")
    depths = page.run("return [...document.querySelectorAll('[data-depth]')].map(e => e.dataset.depth)")
    tree = list(zip(page.texts(NAMES), depths, strict=True))
    assert tree[:3] == [("org", "0"), ("cq-a", "1"), ("team-a/main", "2")]
    titles = (f"{GPU} used / nominal", "Borrowed", "Jobs waiting")
    waiting = demo.get("/v1/quotas?cluster=kueue&at=177&name=cq-a")["items"][0]["waiting"]
    assert [page.column("quotas", title)[1] for title in titles] == ["20 / 12", "8", str(waiting)]
    page.click(NAMES, "cq-a")
    page.shows("#quota", "a100")


def test_usage_is_charted_by_team_and_downloads_as_csv(page, server, tmp_path):
    server.post(
        node_at(0, "n", gpus=8)
        + pod_at(0, "a", "n", gpus=2, labels={"team": "=1+1"})
        + pod_at(3600, "b", "n", gpus=6, labels={"team": 'x,"y"'})
        + node_at(7200, "n", gpus=8)
    )
    page.open(server, "page=usage&label=team&step=1h")
    assert page.column("usage-totals", "GPU-hours") == ["6", "4"]
    assert page.texts("#usage .legend li") == ['x,"y"', "=1+1"] and len(page.texts("#usage .bar")) == 2
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.click("#download")
    text = eventually((tmp_path / "usage-default-2026-03-02.csv").read_text)
    rows = [(row["label:team"], row["from"][11:16], row["gpu_hours"]) for row in csv.DictReader(text.splitlines())]
    assert rows == [("'=1+1", "09:00", "2"), ("'=1+1", "10:00", "2"), ('x,"y"', "10:00", "6")]


def test_the_what_if_form_simulates_the_period_and_its_link_does_so_again(page, server):
    server.post(
        node_at(0, "n", gpus=8)
        + pod_at(10, "first", "n", gpus=8)
        + pod_at(10, "second", gpus=8)
        + pod_at(610, "first", "n", gpus=8, created=10, phase="Succeeded")
        + pod_at(610, "second", "n", gpus=8, created=10)
        + pod_at(1210, "second", "n", gpus=8, created=10, phase="Succeeded")
    )
    page.open(server)
    page.click("nav a", "What if")
    page.find("[name=nodes]").send_keys("many", Keys.ENTER)
    page.shows("#simulation .notice.bad", "many")
    page.find("[name=nodes]").clear()
    page.choose("[name=packing]", "first")
    page.find("[name=patience]").send_keys("never")
    page.find("[name=nodes]").send_keys("2", Keys.ENTER)
    for _ in range(2):
        page.lists("#simulation .table:first-of-type tr:nth-child(1) td", ["Nodes", "1", "1", "2"])
        page.lists("#simulation .table:first-of-type tr:nth-child(6) td", ["Longest wait", "10m", "10m", "0s"])
        page.driver.refresh()
    assert page.place == {"page": "what-if", "nodes": "2", "packing": "first", "patience": "never", "run": "true"}


def test_history_has_whole_values_and_dates(page, server):
    long = "first-" + "x" * 300 + "-last"
    server.post(node_at(0, "n") + node_at(5, "n", labels={"note": long}) + node_at(9, "other"))
    page.open(server, "kind=Node&name=n")
    page.shows("#history", long, "2026-03-02 09:00:05")
    page.click("#history a")
    page.shows("#moment", "seq 2")


def test_an_audit_log_shows_who_made_each_change_and_who_ended_a_pod(page, server):
    server.cli("ingest", SAMPLES / "exports/audit.jsonl")
    page.open(server, "kind=Pod&namespace=default&name=victim")
    page.shows("#life", "At the request ofsystem:kube-scheduler")
    page.shows("#history", "added by admin", "modified by system:kube-scheduler, rebuilt from the request")


def test_a_schedulers_drift_shows_while_it_lasts(page, server):
    drift = {"scheduler": "volcano", "type": "Lacks", "uid": "p", "node": "n", "confirmedAt": time_at(5)}
    logged = event(5, "reckon.internal/v1", "CacheDrift", "p", uid="d", meta={"namespace": "ml"}, drifts=[drift])
    server.post(node_at(0, "n") + pod_at(1, "p", "n") + logged)
    page.open(server, "at=2")
    assert not page.texts("#drifts")
    page.open(server, "at=3")
    page.shows("#drifts", "volcano", "Lacks")
    page.click(f"#drifts {NAMES}", "ml/p")
    page.shows("#life", "Running")


def test_it_works_by_keyboard(page, demo):
    def tab_to(selector):
        for _ in range(80):
            if page.run("return document.activeElement.matches(arguments[0])", selector):
                return
            page.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {selector}")

    page.open(demo, "at=722")
    tab_to("#cursor")
    page.press(Keys.END)
    page.shows("#moment", f"seq {demo.get('/v1/status')['seq']}")
    page.press(Keys.PAGE_DOWN, Keys.ARROW_LEFT)
    page.shows("#moment", "10:30:50")
    page.press("+")
    eventually(lambda: "from" in page.place)
    page.open(demo, "page=nodes")
    tab_to("th button")
    page.press(Keys.ENTER)
    page.lists(NAMES, demo.names("/v1/nodes"))
    tab_to(NAMES)
    page.press(Keys.ENTER)
    eventually(lambda: page.run("return document.activeElement.textContent") == "Node gru4-cpu-000")


@pytest.mark.parametrize("query", PAGES)
def test_a_page_fits_a_phone_and_has_contrast_in_light_and_dark(page, demo, query):
    page.open(demo, query)
    assert not page.texts(".notice.bad")
    for scheme in ("light", "dark"):
        page.emulate(390, 800, scheme)
        eventually(lambda: page.run("return document.documentElement.scrollWidth") == 390)
        assert page.run(FAINT) == []


def test_text_from_the_cluster_stays_text(page, server):
    markup = '<img src=x onerror="document.title=1"><em>'
    pod = json.loads(pod_at(1, markup, markup, job=(markup, "j"), namespace=markup, labels={markup: markup}, uid="p"))
    pod["object"]["status"]["message"] = markup
    server.post(job_at(0, markup, namespace=markup, uid="j") + json.dumps(pod) + node_at(9, "n"))
    for query, link in (
        ("", ".tile"),
        ("page=nodes", None),
        ("page=jobs", NAMES),
        ("page=pods", NAMES),
        ("page=usage", None),
    ):
        page.open(server, query)
        page.shows(".page", markup)
        assert not page.texts("img, em")
        if link:
            page.click(link)
            page.shows("#explanation", markup)
            assert not page.texts("img, em") and page.driver.title.endswith("reckon")


def test_five_thousand_nodes_are_paged_and_filtered(page, server):
    server.post("".join(node_at(0, f"n{number:04}") for number in range(5000)))
    page.open(server, "page=nodes")
    page.shows("#nodes", "5,000 nodes", "1–50 of 5,000")
    page.fill("search", "n499")
    assert len(page.texts(NAMES)) == 10
