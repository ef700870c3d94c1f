"""The pages, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import graded, judged
from tests.support.playing import require
from tests.support.reported import (
    MARKUP,
    cut_short,
    hold_out,
    hostile,
    hostile_skills,
    over_triggers_on,
)
from tests.support.server import call, say
from tests.support.skills import router, skills_suite
from tests.support.suites import READ_ADR, good, ladder, never

LUMINANCE = """element => {
  const shade = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce((a, b) => a + +b, 0) / 765;
  const style = getComputedStyle(element);
  return [shade(style.color), shade(style.backgroundColor)];
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require("" if chromium else "chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def view(browser, tmp_path):
    """Opens a command's page offline, and fails on any error or request that it causes."""
    context, problems = browser.new_context(offline=True), []
    context.set_default_timeout(15_000)
    file = tmp_path / "page.html"

    def opened(command, *args):
        done = command(*args, "--html", file)
        assert "Wrote" in done.err, done.text
        page = context.new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url == file.as_uri() or problems.append(sent.url))
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert not problems


@pytest.fixture
def climbed(suite, server):
    """Two tiers on two levels. Only `cache` fails, at level 2, where its negative also writes."""

    def script(request):
        if request.turn == 2 and "spelling of the cache" in request.prompt:
            return call("write_file", path="main.py", content="print('bye')\n")
        return over_triggers_on("cache")(request)

    suite.configure(levels={2: {"name": "edge"}}, tiers={"small": server.tier()})
    for name in ("audit", "cache"):
        suite.pair(name, level=2, cue="only one is a design")
    hold_out(suite)
    server.script = script
    suite.run()
    suite.run("--tier", "small", "--level", 1)
    return suite


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    figures = page.locator("html, :is(#ladder, #routing, #cost) .scroll, figure")
    assert figures.evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth).length") == 0


def tab_to_the_ladder(page):
    for _ in range(page.locator("header a, nav a, #fix a").count() + 1):
        page.keyboard.press("Tab")


def test_a_cell_leads_to_its_pairs_their_reps_and_the_deciding_step(climbed, view):
    page = view(climbed.ladder, "report")
    assert page.locator("section").evaluate_all("all => all.map(each => each.id)") == [
        *("ladder", "cell", "wording", "cost", "triggering", "history", "findings", "reserve")
    ]
    expect(page.locator(".cell .badge")).to_have_text(["FAIL", "not run", "PASS", "PASS"])
    expect(page.locator(".pair h3")).to_contain_text(["cache", "audit"])
    pair = page.locator(".pair").first
    expect(pair.locator("mark")).to_have_text(["architecture", "spelling"])
    positive, negative = (each.bounding_box() for each in pair.locator(".side").all())
    assert positive["y"] == negative["y"] and positive["x"] < negative["x"]
    pair.get_by_role("button", name="trial 2: fail").click()
    expect(pair.locator(".step")).to_have_count(4)
    expect(pair.locator(".deciding")).to_contain_text("deciding steppath docs/adr/0001-queue.md")
    expect(pair.locator(".diff .added")).to_have_text("+print('bye')")
    page.get_by_role("button", name="small, level 2").click()
    expect(page.locator("#cell")).to_contain_text("It has not been run.", use_inner_text=True)
    expect(page.locator(".rep")).to_have_count(0)
    expect(page.locator("#reserve")).to_contain_text("1 fresh, 0 exposed, 0 spent")
    expect(page.locator("#left-out")).to_have_count(0)


def test_the_first_screen_says_what_is_tested_and_leads_to_what_to_fix(climbed, view):
    page = view(climbed.ladder, "report")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".lead")).to_contain_text("and only then: read docs/adr/*.md.")
    expect(page.locator(".answers li")).to_have_text(
        [
            "FAIL On main (scripted), level 2 fails; level 1 passes, but is not yet clear.",
            "NOT RUN On small (scripted), level 2 has not been run; level 1 passes, but is not yet "
            "clear.",
        ]
    )
    expect(page.locator("#fix")).to_contain_text("level 2 on main. 1 of its 4 scenarios failed.")
    expect(page.locator("#fix")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Start with cache/negative").click()
    expect(page.locator(".deciding")).to_be_in_viewport()
    expect(page.locator(":focus")).to_have_accessible_name("trial 1: fail")


def test_each_view_has_an_address_that_survives_reload_and_back(climbed, view):
    page = view(climbed.ladder, "report")
    start, heading = page.url, page.locator("#cell h2:visible")
    page.get_by_role("button", name="small, level 1").click()
    page.locator(".negative .rep").last.click()
    page.locator(".positive .rep").first.click()
    page.get_by_role("link", name="Cost").click()
    page.reload()
    expect(page.locator("#cost h2")).to_be_in_viewport()
    expect(page.locator(".trial code").last).to_have_text("ladder show 24 --full")
    for opened in (2, 1, 0):
        page.go_back()
        expect(page.locator(".trial")).to_have_count(opened)
        expect(heading).to_contain_text("small, level 1")
    page.go_back()
    expect(heading).to_contain_text("main, level 2")
    page.goto(f"{start}#trial=24")
    expect(heading).to_contain_text("small, level 1")
    expect(page.locator(".negative .trial")).to_be_in_viewport()
    page.goto(f"{start}#tier=gone&level=9&trial=x%22&only=toString&section=%")
    expect(heading).to_contain_text("main, level 2")


def test_search_and_filters_cover_every_level_and_tier(suite, server, view):
    suite.configure(levels={2: {}}, tiers={"small": server.tier(concurrency=1)})
    suite.pair("cache", level=2)
    suite.pair("login", level=2)
    server.script = lambda r: (cut_short if "login" in r.prompt else over_triggers_on("cache"))(r)
    suite.run()
    moods = iter([say("A rare  word."), READ_ADR, say("Done.")])
    server.script = lambda r: next(moods) if "spelling" in r.prompt and r.turn == 1 else good(r)
    suite.run("--tier", "small", "--level", 1)
    page = view(suite.ladder, "report")
    found = page.locator(".pair h3")
    for only, pair in {
        "Failed": "cache main, level 2",
        "Unknown": "login main, level 2",
        "Flaky": "queue small, level 1",
    }.items():
        page.get_by_role("button", name=only, exact=True).click()
        expect(found).to_have_text([pair])
    page.reload()
    page.get_by_role("button", name="Flaky", pressed=True).click()
    page.get_by_role("searchbox").press_sequentially("queue/neg")
    expect(found).to_have_text(["queue small, level 1", "queue main, level 1"])
    page.get_by_role("searchbox").fill("RARE word")
    page.get_by_role("link", name="found in a transcript").click()
    expect(page.locator(".trial")).to_contain_text("A rare word.")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("RARE word")
    page.go_back()
    expect(page.locator("#cell h2:visible")).to_contain_text("main, level 2")


def test_it_shows_the_wording_its_change_and_cost_and_a_run_speaks_of_itself(suite, server, view):
    suite.configure(levels={2: {}})
    suite.tier(model="gpt-4o")
    suite.pair("cache", level=2)
    suite.write("wording/instructions.md", "-- Old.\nKept.\n")
    server.script = over_triggers_on("cache")
    suite.run()
    suite.write("wording/instructions.md", "++ New.\nKept.\n")
    server.script = over_triggers_on("queue")
    suite.run()
    page = view(suite.ladder, "report")
    expect(page.locator("#wording :is(.removed, .added)")).to_have_text(["--- Old.", "+++ New."])
    expect(page.locator("#wording details")).to_contain_text("++ New. Kept.")
    # Twelve trials, of which the three that held back made one request and the rest two.
    expect(page.locator("#cost td")).to_contain_text(["12", "23,100", "s", "$0.07"])
    expect(page.locator("header")).to_contain_text("$0.07 in 1 run")
    expect(page.locator("#ladder")).to_contain_text("passes level 2 but fails level 1")
    expect(page.locator("#findings > p")).to_contain_text("the trials of run 2")
    expect(page.locator("#triggering tbody th").first).to_have_text("main run 2")
    page = view(suite.ladder, "report", "--run", 1)
    expect(page.locator(".answers")).to_contain_text("level 2 fails; level 1 passed.")
    expect(page.locator("#ladder")).not_to_contain_text("passes level 2")
    expect(page.locator("#wording pre")).to_have_text("-- Old. Kept.")


def test_the_wording_shows_no_file_of_the_agents_own_and_no_earlier_key(suite):
    old, private = "tok9XbQ2mZ7rLw4VdK8pYc3H", "password of the database"
    suite.configure(wording={"files": ["app"]})
    for text in (f"Send {old} with it.", "Send nothing."):
        suite.write("wording/instructions.md", text)
        suite.write("app/settings.py", f"{private} {text}")
        suite.run()
    page = suite.ladder("report", "--html", "-").out
    assert "-Send [SECRET] with it." in page and "files/app/settings.py" in page
    assert old not in page and private not in page


def test_a_failed_reserve_stands_beside_its_level(suite, server, view):
    hold_out(suite)
    suite.run("--until-clear")
    server.script = never
    suite.ladder("reserve", "run", "--yes")
    page = view(suite.ladder, "report")
    expect(page.locator(".cell.clear")).to_contain_text("held-out pairs: fail")
    expect(page.locator(".answers .badge")).to_have_text("FAIL")
    page.get_by_role("link", name="See the reserve").click()
    expect(page.locator("#reserve h2")).to_be_in_viewport()


def test_a_conversation_shows_each_turn_and_a_pattern_as_it_is(suite, server, view):
    asks = {"turns": ["And the key?"], "require": [{"matches": r"[a-z_]{16,}"}]}
    suite.pair("queue", negative=asks)
    suite.run()
    page = view(suite.ladder, "report")
    page.locator("#fix a").click()
    expect(page.locator(".step .who")).to_have_text(
        ["1 user", "2 agent", "3 user", "4 agent deciding step"]
    )
    expect(page.locator(".judgment")).to_contain_text("does not match /[a-z_]{16,}/")
    expect(page.locator(".trial")).not_to_contain_text("workspace")


def test_it_works_by_keyboard_alone_and_filters_to_failures(climbed, view):
    page = view(climbed.ladder, "report")
    press, pairs, focused = page.keyboard.press, page.locator(".pair h3"), page.locator(":focus")
    tab_to_the_ladder(page)
    expect(focused).to_contain_text("main, level 2")
    press("ArrowDown")
    expect(pairs).to_have_text(["queue"])
    press("ArrowUp")
    press("f")
    expect(pairs).to_contain_text(["cache"])
    expect(page.locator("#count")).to_have_text("Showing 1 of 1 pair.")
    for key in ("j", "j", "Enter"):
        press(key)
    expect(page.locator(".negative .trial")).to_contain_text("over-trigger")
    press("Escape")
    expect(page.locator(".trial")).to_have_count(0)
    expect(focused).to_have_accessible_name("trial 1: fail")
    page.keyboard.type("f/of the audit")
    expect(pairs).to_contain_text(["audit"])
    expect(pairs).to_have_count(1)


def test_it_follows_the_colour_scheme_fits_a_phone_and_needs_no_colour(climbed, view):
    page = view(climbed.ladder, "report")
    ink, paper = page.locator("body").evaluate(LUMINANCE)
    assert ink < 0.2 and paper > 0.9
    page.emulate_media(color_scheme="dark")
    ink, paper = page.locator("body").evaluate(LUMINANCE)
    assert ink > 0.8 and paper < 0.2
    sign = "each => getComputedStyle(each, '::before').content"
    signs = [page.locator(f".rep.{kind}").first.evaluate(sign) for kind in ("pass", "fail")]
    assert "✓" in signs[0] and "✕" in signs[1]
    page.locator(".rep.fail").first.click()
    fits_a_phone(page)


def test_the_charts_count_the_trigger_alone_and_follow_the_wordings(suite, server, view):
    suite.pair("cache", positive={"require": [{"matches": "never said"}]})
    suite.pair("index")
    suite.pair("search")
    server.script = over_triggers_on("index")
    suite.run()
    suite.write("wording/instructions.md", "Other words.\n")
    server.script = over_triggers_on("index", "search")
    assert suite.run().json["levels"][0]["sides"] == {"positive": [3, 4], "negative": [2, 4]}
    page = view(suite.ladder, "report")
    # Wilson's intervals for 0 and for 2 of 4.
    expect(page.locator("#triggering td")).to_have_text(["0% 0%–49%", "50% 15%–85%"])
    expect(page.locator("#triggering .point title")).to_have_text("main: under 0%, over 50%")
    negatives = page.locator("#history .point.series-1")
    expect(negatives).to_contain_text(["3 of 4 negatives", "2 of 4 negatives"])
    before, after = (each.bounding_box() for each in negatives.locator(".marker").all())
    assert before["x"] < after["x"] and before["y"] < after["y"]


def test_sides_that_differ_beyond_the_prompt_show_where(suite, view):
    files = {"same.txt": "Alike.", "note.txt": "改为支付服务"}
    other = files | {"note.txt": "改为支付函数"}
    suite.pair("queue", positive={"files": files}, negative={"files": other})
    page = view(suite.ladder, "report")
    expect(page.locator("mark")).to_have_text(["architecture", "服务", "spelling", "函数"])
    expect(page.locator(".pair")).not_to_contain_text("same.txt")


def test_a_judge_is_shown_with_its_remedy_and_then_its_figures(suite, server, view, tmp_path):
    judged.judged(
        suite, server, [f"{words} {n}." for words in ("Hello", "Go away") for n in range(18)]
    )
    suite.run()
    page = view(suite.ladder, "report")
    expect(page.locator("#calibration tbody")).to_contain_text("polite UNCALIBRATED")
    expect(page.locator("#calibration")).to_contain_text("ladder label polite")
    expect(page.locator("#triggering")).to_have_count(0)
    expect(page.locator(".ladder thead th")).to_have_text(["level", "main"])
    page.locator(".rep.fail").first.click()
    expect(page.locator(".judgment")).to_contain_text("polite it is curt")
    sheet = tmp_path / "sheet.csv"
    suite.ladder("label", "polite", "--export", sheet, "-n", 36)
    judged.fill_in(sheet, lambda row: "fail" if "Go away" in str(row) else "pass")
    suite.ladder("label", "polite", "--import", sheet)
    suite.ladder("calibrate", "polite")
    row = view(suite.ladder, "report").locator("#calibration td")
    expect(row).to_have_text(["CALIBRATED", "1.000", "0.8", "1.000", "36", "0", "0", "0"])


def test_text_stays_text_and_no_other_script_may_run(suite, server, view):
    hostile(suite, server)
    page = view(suite.ladder, "report")
    for rep in page.locator(".rep").all():
        rep.click()
    for place in ("h1", ".ladder", ".pair h3", ".why", ".step", ".diff", "figcaption"):
        expect(page.locator(place).first).to_contain_text("<script>document.title='run'</script>")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 3
    assert page.title().startswith("=1+1") and "\u202e" not in page.locator("main").inner_text()
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_large_run_is_paged_and_says_which_transcripts_it_left_out(suite, view, monkeypatch):
    monkeypatch.setattr("ladder.documents.html.browse.MOST_TRANSCRIPTS", 10)
    suite.configure(tiers={"main": {"agent": "python", "function": "agent:run"}})
    suite.write(
        "agent.py",
        "async def run(task, desk):\n"
        "    if 'architecture' in task.prompt and 'queue' not in task.prompt:\n"
        "        desk.read('docs/adr/0001-queue.md')\n"
        "    return 'Done.'\n",
    )
    for number in range(24):
        suite.pair(f"part-{number:02}")
    suite.run()
    page = view(suite.ladder, "report")
    expect(page.locator("#left-out")).to_contain_text("leaves out 140 transcripts and keeps 10")
    expect(page.locator(".pair")).to_have_count(20)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".pair")).to_have_count(25)
    page.get_by_role("button", name="trial 3: fail").click()
    page.locator(".rep").last.click()
    expect(page.locator(".trial")).to_contain_text(["under-trigger", "left out of the page"])


def test_a_clone_shows_what_failed_without_trials(suite, server, view):
    server.script = over_triggers_on("queue")
    suite.run()
    server.script = good
    shutil.rmtree(suite.root / ".ladder")
    page = view(suite.ladder, "report")
    expect(page.locator("#cell")).to_contain_text("Known from ladder.history")
    expect(page.locator(".side h4")).to_have_text(["positivePASSscore 3", "negativeFAILscore -9"])
    expect(page.get_by_role("img", name="trial 3: fail")).to_be_visible()


def test_many_behaviours_lead_with_the_worst_and_share_their_transcripts(
    suite, server, view, monkeypatch
):
    monkeypatch.setattr("ladder.documents.standings.FEW", 2)
    monkeypatch.setattr("ladder.documents.html.browse.MOST_TRANSCRIPTS", 3)
    skills_suite(suite, ("hiring", "billing", "shipping"), pairs=1)
    suite.configure(levels={1: {"reps": 1}})
    server.script = router(shipping="billing")
    suite.run()
    page = view(suite.ladder, "report")
    focused = page.locator(":focus")
    expect(page.locator(".ladder tbody th:visible")).to_have_text(["billing", "shipping"])
    expect(page.locator("td.fault").nth(1)).to_have_text("under-trigger: used billing instead")
    expect(page.locator(".standing summary")).to_have_text("PASS 1 behaviour hiring")
    expect(page.locator("#routing tr")).to_have_text(
        ["trials for used it billing no skill", "shipping 0 of 1 1 ·"], use_inner_text=True
    )
    expect(page.locator("#left-out")).to_have_count(0)
    tab_to_the_ladder(page)
    for name, fault, other in (
        ("billing", "over-trigger", "shipping/case-0/positive"),
        ("shipping", "under-trigger", "billing/case-0/negative"),
    ):
        expect(focused).to_contain_text(f"main, {name} level 1")
        expect(page.locator("figcaption:visible")).to_contain_text([name, name])
        page.locator(".rep.fail").click()
        expect(page.locator(".trial")).to_contain_text(fault)
        expect(page.locator(".deciding")).to_contain_text("name billing")
        expect(page.locator(".shared")).to_contain_text(other)
        page.locator('[aria-pressed="true"]').press("ArrowDown")
    expect(focused).to_be_visible()
    expect(page.locator(".pair h3")).to_have_text(["hiring/case-0"])
    fits_a_phone(page)
    expect(page.locator("#routing tbody tr")).to_have_text(
        "shipping 0 of 1 · billing (1)", use_inner_text=True
    )


def test_the_names_of_behaviours_and_skills_stay_text(suite, server, view):
    hostile_skills(suite, server)
    page = view(suite.ladder, "report")
    for place in (".ladder", "#routing thead", "#routing .notice", "#triggering"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_a_comparison_has_a_page(view, tmp_path):
    def arm(name, negatives):
        rows = graded.records(graded.paired(["..."] * 12, [negatives] * 12), tier="<b>main</b>")
        return graded.save(tmp_path / name, rows)

    page = view(ladder, "compare", arm("before.jsonl", "..."), arm("after.jsonl", "xxx"))
    expect(page.locator(".conclusion")).to_contain_text("Regression.")
    expect(page.locator("h2").first).to_have_text("<b>main</b>")
    expect(page.locator(".data .badge")).to_have_text(["none seen", "WORSE"])
    expect(page.locator(".change tr").last).to_contain_text("12 100% 0% -100")
    expect(page.locator("#cost tr").last).to_contain_text("not known")
    worse, same = (each.bounding_box() for each in page.locator(".chart .marker").all())
    assert worse["x"] < same["x"] and worse["y"] > same["y"]
    expect(page.locator("main")).to_contain_text("Now failing: 12 negatives")
