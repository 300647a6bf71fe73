"""How soon each page of the console is usable, and how long a frame takes while its point is dragged."""

import time
from urllib.parse import urlencode

import periods
from console_page import SETTLED

# Milliseconds from the start of navigation until every part of the page has its answer, and is painted.
UNTIL_USABLE = f"""const done = arguments[0];
    const look = () => requestAnimationFrame(() => setTimeout(() => ({SETTLED} ? done(performance.now()) : look())));
    look()"""
NOTE_FRAMES = """window.frames_at = [];
    const note = (time) => { window.frames_at.push(time); requestAnimationFrame(note) };
    requestAnimationFrame(note)"""
MOVES = 120


def pages_at(server, second):
    """Queries by the page's name. The job and pod are some that were made before that second."""
    (pod,) = server.get(f"/v1/search/pods?sort=-createdAt&limit=1&outcome=Running&to={periods.iso(second)}")["items"]
    pages = {name: {"page": name} for name in ("overview", "nodes", "jobs", "pods", "quotas", "usage", "what-if")}
    pages["a search"] = {"page": "jobs", "search": "train 7", "namespace": "team-3", "sort": "-waitSeconds"}
    pages["a node"] = {"kind": "Node", "name": pod["node"]}
    for name, kind, row in (("a job", "Job", pod["jobs"][0]), ("a pod", "Pod", pod)):
        pages[name] = {"kind": kind} | {key: row[key] for key in ("namespace", "name", "uid")}
    return pages


def until_usable(page, server, query):
    page.driver.get("about:blank")
    page.driver.get(f"{server.url}/?{urlencode(query)}")
    millis = page.driver.execute_async_script(UNTIL_USABLE)
    assert not page.texts(".notice.bad"), page.texts(".notice.bad")
    return millis


def drag_frames(page):
    """The milliseconds between frames. The drag has pauses, in which the page loads and draws its point."""
    page.mouse("Pressed", 1)
    page.run(NOTE_FRAMES)
    for move in range(1, MOVES + 1):
        page.mouse("Moved", 1 - 0.9 * move / MOVES)
        if move % 30 == 0:
            time.sleep(0.3)
    times = page.run("return window.frames_at")
    page.mouse("Released", 0.1)
    page.settle()
    assert "at" in page.place
    return [later - earlier for earlier, later in zip(times, times[1:], strict=False)]
