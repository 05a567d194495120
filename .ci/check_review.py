#!/usr/bin/env python3
"""Use the review app in headless Chromium as an analyst would, on both fixtures.

    check_review.py path/to/idemlink [FOLDER_FOR_SCREENSHOTS]

Chromium is the one on the PATH, or the one that CHROMIUM names.
"""

import contextlib
import csv
import functools
import http.server
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, expect, sync_playwright

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
LAPTOP = 1280
PHONE = 390
MARKUP = "<script>alert(1)</script>"
# It becomes a record's id, and so stands in addresses, forms and the picture of links.
AWKWARD_ID = '"><img src=x>&a=#1'
HOLD_FORMS = """() => {
    const send = fetch;
    const released = new Promise((resolve) => (window.releaseForms = resolve));
    window.fetch = async (url, request) => {
        if (request?.method === "POST") await released;
        return send(url, request);
    };
}"""
STOP_CLOCK = """() => {
    Object.defineProperty(Event.prototype, "timeStamp", { value: performance.now() + 1000 });
}"""
TABLES_OUT_OF_CARDS = """[...document.querySelectorAll(".card > table")]
    .filter((table) => table.offsetWidth > table.parentElement.clientWidth).map((table) => table.className)"""
BUTTONS_OFF_SCREEN = """[...document.querySelectorAll("button, .button")]
    .filter((button) => button.getBoundingClientRect().right > innerWidth).map((button) => button.textContent)"""


def require(holds: object, message: str) -> None:
    if not holds:
        sys.exit(f"FAIL: {message}")


class Job:
    """A copy of a fixture."""

    def __init__(self, binary: Path, fixture: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder / fixture
        shutil.copytree(FIXTURES / fixture, self.folder, ignore=shutil.ignore_patterns("out", "*.db*"))

    def command(self, *arguments: str, night: int = 1, typed: str = "") -> None:
        done = subprocess.run([self.binary, *arguments], cwd=self.folder, env={**os.environ, "NIGHT": str(night)},
                              input=typed, capture_output=True, text=True)
        require(done.returncode == 0, f"{arguments} said: {done.stderr}")

    def add_row(self, file: str, *cells: str) -> None:
        with open(self.folder / file, "a", newline="") as table:
            csv.writer(table, lineterminator="\n").writerow(cells)

    def ids(self, entity: str) -> dict[str, str]:
        with open(self.folder / "out/contributing.csv", newline="") as table:
            return {f"{row['source']}:{row['record_id']}": row[f"{entity}_id"] for row in csv.DictReader(table)}

    @contextlib.contextmanager
    def serving(self, *options: str) -> Iterator[str]:
        """Gives the address that `serve` prints."""
        with subprocess.Popen([self.binary, "serve", "--listen", "0", *options], cwd=self.folder, text=True,
                              env={**os.environ, "NIGHT": "1"}, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                yield server.stdout.readline().split()[-1]
            finally:
                server.terminate()


class Analyst:
    """One browser profile at laptop width."""

    def __init__(self, browser: Browser, shots: Path | None, name: str, has_script: bool = True) -> None:
        self.page: Page = browser.new_page(viewport={"width": LAPTOP, "height": 768}, java_script_enabled=has_script)
        self.shots, self.name = shots, name
        self.complaints: list[str] = []
        self.page.on("dialog", lambda dialog: self.complaints.append(f"a script ran: {dialog.message}"))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("console", self.note_violation)

    def note_violation(self, message: ConsoleMessage) -> None:
        if "Content Security Policy" in message.text:
            self.complaints.append(message.text)

    def press(self, key: str) -> None:
        with self.page.expect_navigation():
            self.page.keyboard.press(key)

    def click(self, control: Locator) -> None:
        with self.page.expect_navigation():
            control.first.click()

    def follow(self, link: str) -> None:
        self.click(self.page.get_by_role("link", name=re.compile(f"^{re.escape(link)}")))

    def take_out(self, record: str) -> None:
        self.act_in_row(record, "Take out…")
        self.sees("Afterwards", shot="take-out")
        self.click(self.page.get_by_role("button", name="Take out"))

    def act_in_row(self, row: str, label: str) -> None:
        self.click(self.page.locator("tr", has_text=row).get_by_text(label, exact=True))

    def search(self, words: str) -> None:
        self.page.keyboard.press("/")
        self.page.keyboard.type(words)
        self.press("Enter")

    def sees(self, *texts: str, shot: str = "") -> None:
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text)
        require(not self.complaints, f"{self.page.url}: {self.complaints}")
        for width in [PHONE, LAPTOP]:
            self.page.set_viewport_size({"width": width, "height": 768})
            require(self.page.evaluate("document.documentElement.scrollWidth") <= width,
                    f"{self.page.url} is wider than {width} px")
            hidden = self.page.evaluate(BUTTONS_OFF_SCREEN)
            require(not hidden, f"{self.page.url} has buttons off a screen of {width} px: {hidden}")
            cut_off = self.page.evaluate(TABLES_OUT_OF_CARDS)
            require(not cut_off, f"{self.page.url} has tables wider than their cards at {width} px: {cut_off}")
            if shot and self.shots:
                self.page.screenshot(path=self.shots / f"{self.name}-{shot}-{width}.png", full_page=True)

    def pair(self) -> str:
        return self.page.locator(".sides thead").inner_text()

    @contextlib.contextmanager
    def slow_server(self) -> Iterator[None]:
        """Holds back the forms that are sent until the block ends, and then waits for the answer."""
        self.page.evaluate(HOLD_FORMS)
        yield
        with self.page.expect_navigation():
            self.page.evaluate("releaseForms()")

    def reaches_pair(self, *records: str) -> None:
        """Skips along the queue."""
        while not all(record in self.pair() for record in records):
            self.press("k")


def check_markup_is_text(analyst: Analyst, record: str) -> None:
    analyst.search("alert")
    analyst.sees(MARKUP)
    analyst.click(analyst.page.locator(".hits a"))
    analyst.sees(MARKUP, record, shot="markup")
    require(analyst.page.locator("main script, main img").count() == 0, "a record's text became elements")
    analyst.click(analyst.page.locator(".picture a:has(circle)", has_text=record).locator("circle"))
    expect(analyst.page.locator("h1")).to_contain_text(record)
    analyst.sees(MARKUP, shot="record")


@contextlib.contextmanager
def another_site(folder: Path, html: str) -> Iterator[str]:
    """Another port is another origin, but browsers still send it the app's cookie."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, format: str, *arguments: object) -> None:
            pass

    (folder / "other").mkdir()
    (folder / "other/index.html").write_text(html)
    handler = functools.partial(Quiet, directory=folder / "other")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


def check_refusals(browser: Browser, analyst: Analyst, job: Job, url: str, decision: dict[str, str]) -> None:
    origin, page = url.split("/?")[0], analyst.page
    stranger = Analyst(browser, analyst.shots, analyst.name)
    for target in ["/", "/search?q=a", "/?token=0"]:
        answer = stranger.page.goto(origin + target)
        require(answer and answer.status == 401, f"{target} was answered without the token")
    stranger.sees("Refused", shot="refused")

    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in decision.items())
    with another_site(job.folder, f'<form method="post" action="{origin}/decide">{inputs}<button>Go</button>') as other:
        page.goto(other)
        with page.expect_response(f"{origin}/decide") as sent:
            analyst.click(page.get_by_role("button"))
        require(sent.value.status == 403, "a form from another origin was accepted")
    page.goto(f"{origin}/pending")
    analyst.sees("No decision waits")
    require(page.evaluate("document.cookie") == "", "a script can read the cookie")


def check_households(browser: Browser, job: Job, shots: Path | None) -> None:
    for night in [1, 2]:
        job.add_row(f"night{night}/signups.csv", AWKWARD_ID, MARKUP, "61 Orchard Pl", "11215", "646-555-0132", "")
    job.command("run")
    before, analyst = job.ids("household"), Analyst(browser, shots, "households")
    with job.serving("--author", "ida") as url:
        analyst.page.goto(url)
        require("token" not in analyst.page.url, "the token stays in the address")
        analyst.reaches_pair("benefits:0073", "births:B-104")
        analyst.sees("namesakes_in_one_building", shot="queue")
        expect(analyst.page.locator(".sides mark", has_text="5C")).to_be_visible()
        analyst.press("a")
        analyst.press("u")
        analyst.sees("Pair ", "benefits:0073")
        analyst.page.keyboard.press("n")
        analyst.page.keyboard.type("asked at the door")
        analyst.page.keyboard.press("Enter")
        analyst.press("s")
        analyst.sees("Your last decision", shot="decided")

        for misspelt, record in [("MacAlister wiliam", "clinic:5001"), ("nunes", "benefits:0072")]:
            analyst.search(misspelt)
            analyst.sees("1 near miss", shot="search")
            analyst.follow(before[record])
            analyst.take_out(record)
            analyst.sees("will leave", shot="cluster")
        analyst.press("u")
        expect(analyst.page.get_by_text("will leave")).to_have_count(0)
        analyst.sees("Withdrawn")
        analyst.page.get_by_text("Set a value").click()
        analyst.page.get_by_label("Field").select_option("phone")
        analyst.page.get_by_label("Value", exact=True).fill("212-555-0199")
        analyst.click(analyst.page.get_by_role("button", name="Set", exact=True))
        analyst.sees("is set to", shot="override")
        analyst.follow("Pending")
        analyst.sees("merge household", "split household", "asked at the door", "Apply now", shot="pending")

        job.command("run")
        after = job.ids("household")
        require(after["benefits:0073"] == after["births:B-104"], "the queued pair was not linked")
        require(after["clinic:5001"] != after["births:B-101"], "the cluster was not split")
        require(after["benefits:0072"] == after["births:B-102"], "the undone decision took effect")
        analyst.search(before["benefits:0073"])
        analyst.follow(before["benefits:0073"])
        analyst.sees("3 records", "merged into", "asked at the door", shot="merged")
        analyst.follow("Run 2")
        analyst.sees("split from", "clinic:5001 moved from", shot="run")
        analyst.follow("Runs")
        analyst.sees("Run 1", shot="runs")
        analyst.follow("Decisions")
        analyst.sees("ida", "applied", "withdrawn", shot="decisions")

        check_markup_is_text(analyst, f"signups:{AWKWARD_ID}")
        decision = {"verdict": "same", "entity": "household", "a": "benefits:0075", "b": "benefits:0076"}
        check_refusals(browser, analyst, job, url, decision)


def check_survey(browser: Browser, job: Job, shots: Path | None) -> None:
    for year in [2021, 2023]:
        job.add_row(f"questions_{year}.csv", "D", "Text", AWKWARD_ID, MARKUP, "Remarks" * 12)
    job.command("run")
    before, analyst = job.ids("question"), Analyst(browser, shots, "survey")
    with job.serving("--author", "ida") as url:
        analyst.page.goto(url)
        analyst.reaches_pair("2021|C.1", "2023|C.4")
        analyst.sees("reworded", shot="queue")
        analyst.press("s")

        analyst.follow("unlinked")
        analyst.sees("Dental care", "decided", shot="unlinked")
        analyst.follow("missing a year")
        analyst.sees("Teaching staff", shot="gaps")
        analyst.act_in_row("Teaching staff", "Candidates")
        analyst.sees("Candidates for", shot="candidates")
        analyst.act_in_row("Teaching staff", "Compare")
        analyst.sees("2023|B.1", "block", shot="compare")
        analyst.press("s")
        analyst.follow("Decisions")
        analyst.act_in_row("2023|B.1", "Undo")

        analyst.search("cumulativ enrolment")
        analyst.sees("1 near miss", shot="search")
        analyst.follow(before["questions:2023|A.3"])
        analyst.take_out("2023|A.3")
        analyst.sees("will leave", shot="cluster")

        job.command("run")
        after = job.ids("question")
        require(after["questions:2021|C.1"] == after["questions:2023|C.4"], "the queued pair was not linked")
        require(after["questions:2023|A.3"] != after["questions:2022|A.3"], "the cluster was not split")
        require(after["questions:2023|B.1"] != after["questions:2022|B.1"], "the undone decision took effect")
        analyst.search("hygenist")
        analyst.sees("2021; 2022; 2023")
        analyst.follow("Run 2")
        analyst.sees("merged into", "questions:2023|A.3 moved from")

        check_markup_is_text(analyst, f"questions:2021|{AWKWARD_ID}")
        decision = {"verdict": "same", "entity": "question", "a": "questions:2021|A.1", "b": "questions:2021|A.2"}
        check_refusals(browser, analyst, job, url, decision)


def check_typing_while_a_pair_loads(browser: Browser, job: Job, shots: Path | None) -> None:
    for flat in range(4):
        job.add_row("night1/signups.csv", f"W-{flat}", "Okafor", f"8 Quay St Apt {flat + 1}", "11215", "", "")
    job.command("run")
    analyst = Analyst(browser, shots, "typing")
    page, keyboard = analyst.page, analyst.page.keyboard
    with job.serving("--author", "ida") as url:
        page.goto(url)
        page.wait_for_function("() => upcoming")
        first = analyst.pair()
        with analyst.slow_server():
            keyboard.press("a")
            require(analyst.pair() != first, "the next pair was not ready before the answer")
            keyboard.type("nasked ")
        keyboard.type("as usual")
        expect(page.get_by_label("Note")).to_have_value("asked as usual")
        keyboard.press("Enter")

        # These keys were meant for a note that was never opened. The page's clock stands still, so
        # that there is no pause between them however slow this machine is.
        page.evaluate(STOP_CLOCK)
        with analyst.slow_server():
            keyboard.press("a")
            keyboard.type("sa")
        keyboard.type("sauk")
        analyst.follow("Decisions")
        expect(page.locator(".decisions tbody tr")).to_have_count(2)
        expect(page.locator(".decisions tbody tr").first).to_contain_text("asked as usual")

        analyst.follow("Review")
        unanswered = analyst.pair()
        page.route("**/decide", lambda route: route.abort())
        page.get_by_label("Note").fill("kept")
        page.get_by_role("button", name="Apart").click()
        analyst.sees("did not answer")
        require(analyst.pair() == unanswered, "a decision that was not stored led to the next pair")
        expect(page.get_by_label("Note")).to_have_value("kept")


def check_audit_and_outreach(browser: Browser, job: Job, shots: Path | None) -> None:
    job.command("run")
    job.command("run", night=2)
    analyst = Analyst(browser, shots, "audit")
    with job.serving("--author", "ida") as url:
        analyst.page.goto(url)
        analyst.follow("samples to label")
        analyst.sees("Audit the household clusters", shot="samples")
        analyst.click(analyst.page.get_by_role("button", name="Draw"))
        first = analyst.pair()
        analyst.press("s")
        analyst.sees("from 1 label", "95% interval", shot="sample")
        analyst.press("u")
        require(analyst.pair() == first, "an undo did not bring its pair back")

        with open(job.folder / "night2/calls.csv", newline="") as calls:
            opted_out = next(row["household_id"] for row in csv.DictReader(calls) if row["outcome"] == "Do not call")
        analyst.search(opted_out)
        analyst.follow(opted_out)
        analyst.sees("It fails not any(outcome in", "Each child within it", "Run 2", shot="household")


def check_sign_in_without_script(browser: Browser, job: Job, shots: Path | None) -> None:
    job.command("run")
    job.command("serve", "--users", "users", "--add-user", "noor", typed="only for this test\n")
    analyst = Analyst(browser, shots, "signed-in", has_script=False)
    with job.serving("--users", "users") as url:
        analyst.page.goto(url)
        analyst.sees("Sign in", shot="form")
        analyst.page.get_by_label("Name").fill("noor")
        analyst.page.get_by_label("Password").fill("only for this test")
        analyst.click(analyst.page.get_by_role("button", name="Sign in"))
        analyst.click(analyst.page.get_by_role("button", name="Apart"))
        analyst.follow("Decisions")
        expect(analyst.page.locator(".decisions tbody")).to_contain_text("noor")
        analyst.click(analyst.page.get_by_role("button", name="Sign out"))
        analyst.sees("Password")


def main() -> None:
    binary, shots = Path(sys.argv[1]).resolve(), Path(sys.argv[2]) if len(sys.argv) > 2 else None
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    require(chromium, "there is no Chromium. Install it, or name it in CHROMIUM")
    checks = [
        (check_households, "households"),
        (check_survey, "survey"),
        (check_typing_while_a_pair_loads, "households"),
        (check_audit_and_outreach, "households"),
        (check_sign_in_without_script, "households"),
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for check, fixture in checks:
            with tempfile.TemporaryDirectory() as folder:
                check(browser, Job(binary, fixture, Path(folder)), shots)
            print(f"ok: {check.__name__}")


if __name__ == "__main__":
    main()
