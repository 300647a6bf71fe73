"""The console shows what is so, says when it cannot, and does what its user meant."""

import json
import signal
from contextlib import closing

import pytest
from harness import eventually, node
from proxies import Delayer
from scenes import GPU, event, job_at, node_at, pod_at, time_at
from selenium.webdriver import Keys

NAMES = "tbody td.main .name"
DAY = 86_400
# For each column of the chart's pixels, how many have the colour of what is requested.
REQUESTED_PIXELS = """
    const canvas = document.querySelector("#capacity canvas");
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
    const [r, g, b] = getComputedStyle(canvas).getPropertyValue("--chart-requested").match(/\\w\\w/g);
    const colour = parseInt("ff" + b + g + r, 16);
    const counts = Array(width).fill(0);
    pixels.forEach((pixel, index) => (counts[index % width] += pixel === colour));
    return counts"""


def go_to(page, text):
    page.find("#go-to input").send_keys(text, Keys.ENTER)
    eventually(lambda: page.find("#go-to input").get_property("value") == "")
    page.settle()


def test_the_live_chart_has_the_newest_state(page, server):
    server.post(node_at(0, "n", cpu=80) + pod_at(0, "first", "n", cpu=10) + node_at(50, "n", cpu=80))
    page.open(server)
    server.post(pod_at(60, "second", "n", cpu=63))
    page.shows("#totals", "73 of 80")

    def check():
        heights = page.run(REQUESTED_PIXELS)
        assert heights[-2] / heights[100] == pytest.approx(7.3, rel=0.1)

    eventually(check)


@pytest.mark.parametrize("width", [1440, 390])
def test_a_peak_of_twenty_minutes_shows_in_a_week(page, server, width):
    peak = 3 * DAY + 777
    server.post(
        node_at(0, "n", cpu=80)
        + pod_at(0, "steady", "n", cpu=20)
        + pod_at(peak, "burst", "n", cpu=60)
        + pod_at(peak + 1200, "burst", "n", cpu=60, created=peak, gone=True)
        + node_at(7 * DAY, "n", cpu=80)
    )
    page.emulate(width)
    page.open(server, "last=7d")
    heights = page.run(REQUESTED_PIXELS)
    assert max(heights) / heights[20] == pytest.approx(4, rel=0.1)


def test_empty_live_frozen_dead_and_unsynced_are_each_said(page, server):
    page.open(server)
    page.shows("#moment", "No events yet")
    server.post(node("first"))
    page.shows("#fullest", "first")
    page.lists("#state.good", ["Live"])

    server.process.send_signal(signal.SIGSTOP)
    page.lists("#state.bad", ["No answer"])
    page.shows("#notices", "does not answer")
    assert page.run("return getComputedStyle(document.querySelector('#fullest .content')).opacity") != "1"
    server.process.send_signal(signal.SIGCONT)
    page.lists("#state", ["Live"])

    server.kill()
    page.shows("#notices", "does not answer")
    server.start()
    page.lists("#notices .notice", [])
    server.post(json.dumps({"type": "GAP", "object": {"source": "Node", "open": True}}))
    page.open(server, "at=2")
    page.shows("#state", "Not synced")
    page.driver.get(server.url + "/?at=99")
    page.shows("#notices", "beyond the log")


def test_a_slow_reply_is_marked_and_the_chart_goes_on_after_it(page, server):
    server.post(node_at(0, "n") + node_at(10, "n"))
    with closing(Delayer(server)) as proxy:
        page.open(proxy)
        with proxy.holding("/v1/timeline"):
            server.post(node_at(20, "n"))
            page.shows("#capacity.stale .mark", "Not updated since")
        server.post(node_at(30, "n"))
        page.shows("#capacity:not(.stale) .note", "to 2026-03-02 09:00:30")


def test_while_the_point_is_dragged_what_is_of_another_point_is_dimmed(page, server):
    server.post(node_at(0, "early") + node_at(100, "late"))
    dimmed = """return [...document.querySelectorAll('.page .content')].filter(e => !e.closest('#findings'))
        .map(e => getComputedStyle(e).opacity < 1)"""
    with closing(Delayer(server)) as proxy:
        page.open(proxy)
        with proxy.holding("at="):
            page.mouse("Pressed", 1)
            for share, clock in ((0.705, "09:01:10"), (0.305, "09:00:30")):
                page.mouse("Moved", share)
                page.shows("#cursor", clock)
                assert set(page.run(dimmed)) == {True}
                eventually(lambda: "at" in page.place)
            page.mouse("Released", 0.305)
            page.shows("#state", "Loading")
        page.lists("#fullest:not(.stale) .tile .name", ["early"])
        page.driver.back()
        assert "at" not in page.place


def test_a_redraw_keeps_selected_text_and_a_click_that_spans_it(page, server):
    server.post(node_at(0, "n") + pod_at(1, "p", "n"))
    page.open(server, "page=nodes")
    link = page.find(NAMES)
    page.run("getSelection().selectAllChildren(arguments[0])", link)
    server.post(pod_at(2, "q", "n"))
    page.shows("#nodes", "2 / 8")
    assert page.run("return String(getSelection())") == "n"

    page.run("getSelection().empty()")
    where = {"x": link.rect["x"] + 3, "y": link.rect["y"] + 8, "button": "left", "clickCount": 1}
    page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", where | {"type": "mousePressed"})
    server.post(pod_at(3, "r", "n"))
    page.shows("#nodes", "3 / 8")
    page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", where | {"type": "mouseReleased"})
    page.shows("h1", "Node n")


def test_the_resource_stays_when_the_gpus_go_and_a_tile_names_what_is_over(page, server):
    server.post(node_at(0, "n", cpu=95, gpus=8) + pod_at(1, "p", "n", cpu=18, gpus=6))
    page.open(server)
    server.post(node_at(10, "n", cpu=95, gpus=0))
    for _ in range(2):
        page.shows(".tile.over", GPU, "6 / 0", "Overcommitted")
        page.shows("#totals", f"{GPU} requested", "6 of 0")
        assert page.find("#resource").get_property("value") == GPU
        page.driver.refresh()


def test_the_chart_contains_the_point_whatever_the_period(page, server):
    server.post("".join(node_at(day * DAY, "n") for day in range(9)))
    for period in ("last=1h", f"from={time_at(5 * DAY)}&to={time_at(5 * DAY + 3600)}"):
        for point in (time_at(2 * DAY), "3"):
            page.open(server, f"{period}&at={point}")
            page.shows("#capacity .note", "2026-03-04 08:30:00 to 2026-03-04 09:30:00")
            assert page.find("#cursor").get_attribute("aria-valuenow") == "50"


def test_go_to_takes_every_form_that_the_page_prints(page, demo):
    page.open(demo, "at=722")
    (whole,), (cursor,), tick = page.texts("#moment"), page.texts("#cursor"), page.texts(".time-axis span")[1]
    assert whole == "2026-12-25 10:30:11 UTC · seq 722"
    for text, shown in (
        ("seq 5", "seq 5"),
        (whole, whole),
        (tick, f"2026-12-25 {tick}"),
        (cursor, cursor),
        (" 2026-12-25 10:30:20 UTC ", "10:30:20"),
        ("2026-12-25T11:30:30+01:00", "10:30:30"),
        ("-1s", "seq 1144"),
    ):
        go_to(page, text)
        page.shows("#moment", shown)
    assert page.place["at"] == "1144"
    page.find("#go-to input").send_keys("soon", Keys.ENTER)
    page.shows("#go-to p", "not a point in time")


def test_a_time_before_the_log_is_called_that(page, demo):
    page.open(demo, "at=2020-01-01T00:00:00Z")
    page.lists("#moment", ["Before the log begins"])
    page.shows("#notices", "begins at 2026-12-25 10:29:27")
    assert not page.texts(".notice.bad")


@pytest.mark.parametrize(
    ("query", "finding"), [("cluster=tf-operator&at=4", "StaleJobStatus"), ("cluster=waggle&at=8", "OrphanedTask")]
)
def test_a_finding_shows_at_the_seq_where_it_begins(page, demo, query, finding):
    page.open(demo, query)
    page.shows("#open-findings", finding)


def test_a_link_copied_from_live_shows_the_same_finding(page, server):
    server.post(node_at(0, "n") + pod_at(1, "p", "gone"))
    page.open(server)
    page.shows("#open-findings", "TaskOnMissingNode")
    page.run("navigator.clipboard.writeText = async (text) => { window.copied = text }")
    page.click("#copy")
    link = page.run("return window.copied")
    server.post(node_at(60, "gone"))
    page.driver.get(link)
    page.shows("#moment", "seq 2")
    page.shows("#open-findings", "TaskOnMissingNode")


def test_of_two_jobs_with_one_name_each_is_itself_and_a_failure_before_the_start_is_red(page, server):
    server.post(
        job_at(0, "train", uid="old")
        + job_at(10, "train", "Failed", uid="old", created=0)
        + job_at(20, "train", "Failed", uid="old", created=0, gone=True)
        + job_at(30, "train", uid="new")
    )
    page.open(server, "page=jobs&sort=createdAt")
    assert page.texts("tbody tr:first-child .badge.bad") == ["Failed"] and len(page.texts(".lifeline .end.bad")) == 1
    page.click(NAMES)
    page.shows("#explanation .summary", "was deleted")
    page.shows("#life .badge.bad", "Failed")
    page.click(".namesakes a", "new")
    page.shows("#explanation .summary", "is Pending")


def test_a_pods_node_is_the_one_that_had_the_name_then(page, server):
    server.post(
        event(0, "v1", "Node", "n", uid="old")
        + pod_at(5, "early", "n")
        + event(10, "v1", "Node", "n", uid="old", created=0, gone=True)
        + event(20, "v1", "Node", "n", uid="new")
        + pod_at(25, "late", "n")
        + pod_at(30, "stray", "never-seen")
    )
    page.open(server, "page=pods&sort=createdAt")
    for row, wanted in enumerate(({"name": "n", "uid": "old"}, {"name": "n", "uid": "new"}, {"name": "never-seen"}), 1):
        page.click(f"tbody tr:nth-child({row}) [data-title=Node] a")
        page.find("#room")
        assert page.place == {"kind": "Node"} | wanted
        page.driver.back()
        page.lists(NAMES, ["early", "late", "stray"])


def test_a_late_answer_to_go_to_does_not_undo_a_later_choice(page, server):
    server.post(node_at(0, "a") + node_at(10, "b") + node_at(20, "c"))
    with closing(Delayer(server)) as proxy:
        page.open(proxy)
        with proxy.holding("at=1"):
            page.find("#go-to input").send_keys("1", Keys.ENTER)
            page.shows("#go-to p", "Looking")
            page.click("#live")
            page.lists("#go-to p", [])
        page.settle()
        assert page.place == {"at": "3"}


def test_the_chart_of_a_node_has_no_marks_of_the_page_before(page, server):
    server.post(node_at(0, "n") + pod_at(1, "p", "gone") + node_at(60, "n"))
    with closing(Delayer(server)) as proxy:
        page.open(proxy, "page=nodes")
        page.find(".legend .finding")
        with proxy.holding("search/findings"):
            page.find(NAMES, "n").click()
            page.shows("#capacity:not(.stale) h2", "This node's")
            assert not page.texts(".legend .finding")


def test_a_page_past_the_last_does_not_say_that_nothing_matches(page, demo):
    for name in ("overview", "nodes", "jobs"):
        page.open(demo, f"page={name}&offset=500")
        page.shows(".pager", "Past the last of")
        assert not page.texts(".panel:has(.pager) .empty")
    page.click(".pager button", "Previous")
    assert page.texts(NAMES)


def test_a_node_is_searched_for_in_any_case(page, demo):
    page.open(demo, "page=pods&node=GRU4-GPU-000")
    assert set(page.column("pods", "Node")) == {"gru4-gpu-000"}


def test_a_waggle_goal_has_a_page_also_when_it_is_gone(page, demo):
    for name, said in (("camera", "Goal ses/camera is"), ("radar", "does not exist at this point")):
        page.open(demo, "cluster=waggle&page=jobs")
        page.click(NAMES, name)
        page.shows("#explanation", said)
        assert page.texts("#life") and not page.texts(".notice.bad")


def test_signing_in_and_out(page, serve, tmp_path):
    (tmp_path / "tokens").write_text("0123456789abcdef read")
    page.open(serve("--token-file", tmp_path / "tokens"))
    (prompt,) = page.texts("#sign-in")
    assert "needs a token" in prompt and not any(word in prompt for word in ("Authorization", "Bearer", "header"))
    for token, said in (("0123456789abcdef’", "not a token"), ("fedcba9876543210", "does not know that token")):
        page.find("#token").clear()
        page.find("#token").send_keys(token, Keys.ENTER)
        page.shows("#sign-in", said)
    page.find("#token").send_keys("0123456789abcdef", Keys.ENTER)
    page.shows("#moment", "No events yet")
    page.click("#sign-out")
    page.driver.refresh()
    page.shows("#sign-in", "needs a token")


def test_a_part_that_failed_does_keep_trying(page, server):
    server.post(node_at(0, "n") + node_at(5, "other"))
    with closing(Delayer(server)) as proxy:
        proxy.refused = "/v1/explain"
        page.open(proxy, "kind=Node&name=n&at=1")
        page.shows("#explanation", "keeps trying")
        proxy.refused = None
        page.shows("#explanation", "Node n is")


def test_long_names_are_whole_and_filters_forgive_and_last(page, server):
    names = [f"gke-research-cluster-a100-spot-pool-7f3c9b1e-{end}" for end in ("x7k2", "x7k3")]
    names.append("ip-192-168-101-204.ap-southeast-2.compute.internal")
    server.post("".join(node_at(0, name) for name in names))
    cut = """return [...document.querySelectorAll('.name')].filter((name) => {
        const range = document.createRange();
        range.selectNodeContents(name);
        return range.getBoundingClientRect().right > name.closest('.tile, td').getBoundingClientRect().right;
    }).length"""
    for width in (390, 1440):
        page.emulate(width)
        for query in ("", "page=nodes"):
            page.open(server, query)
            assert page.texts(".name") == names and page.run(cut) == 0
    page.fill("search", "  X7K3 ")
    page.driver.refresh()
    page.lists(NAMES, [names[1]])
    assert page.find("[name=search]").get_property("value").strip() == "X7K3"


def test_on_a_phone_scrolling_keeps_the_point_and_a_page_opens_in_sight(page, demo):
    page.emulate(390, 700)
    page.open(demo, "page=pods&at=722")
    for selector in ("#capacity .plot", "#cursor"):
        page.run("scrollTo(0, 0)")
        box = page.run("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)
        x, y = box["left"] + min(box["width"] / 2, 40), box["top"] + box["height"] / 2
        for step in range(8):
            touch = {
                "type": "touchMove" if step else "touchStart",
                "touchPoints": [{"x": x + step, "y": y - 20 * step}],
            }
            page.driver.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
        page.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        eventually(lambda: page.run("return scrollY") > 0)
        page.settle()
        assert page.place == {"page": "pods", "at": "722"}
    page.run(
        "const last = [...document.querySelectorAll(arguments[0])].at(-1); last.scrollIntoView(); last.click()", NAMES
    )
    page.shows("h1", "Pod ")
    eventually(lambda: 0 <= page.run("return document.querySelector('h1').getBoundingClientRect().top") < 350)


def test_a_page_of_another_origin_can_neither_write_nor_read(page, serve):
    victim, other = serve(), serve()
    page.driver.get(other.url + "/healthz")
    script = """const [url, body, done] = arguments;
        fetch(url + "/v1/events", {method: "POST", mode: "no-cors", body})
            .then(() => fetch(url + "/v1/nodes")).then(() => done("read"), () => done("blocked"));"""
    assert page.driver.execute_async_script(script, victim.url, node("forged")) == "blocked"
    assert victim.names("/v1/nodes") == []
    assert b'route="/v1/events",code="403"} 1' in victim.raw("/metrics")
    page.driver.get_log("browser")
