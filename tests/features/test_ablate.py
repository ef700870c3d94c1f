import pytest

from benchmarks import changes
from ladder.features.ablate.sections import OPENING, pieces, with_only
from tests.support.server import call, say
from tests.support.skills import skill_file, skills_suite
from tests.support.suites import good, never

TEXT = """\
Opening words.

# Guide

## Design
Read the records.

```sh
# not a heading
```

### Details
- Keep it small.
  - Very small.
- Ask first.

Testing
-------
Run the tests.

## Never push
"""


def needing(*alternatives):
    """Follows the wording if it holds all the phrases of any one of these."""

    def script(request):
        met = any(all(phrase in request.system for phrase in own) for own in alternatives)
        return good(request) if met else never(request)

    return script


@pytest.fixture
def ablate(suite):
    suite.write("wording/instructions.md", TEXT)
    suite.pair("cache")
    suite.pair("secret", folder="reserve")
    suite.ladder("freeze")
    return lambda *flags: suite.ladder("ablate", "--json", *flags)


def needed(done):
    return {each["title"]: each["needed_by"] for each in done.json["sections"] if each["needed_by"]}


def test_sections_follow_markdown_and_a_heading_stays_while_anything_under_it_does():
    found = pieces("instructions", TEXT, fine=False)
    assert [each.title for each in found] == [OPENING, "Design", "Details", "Testing", "Never push"]
    assert with_only(TEXT, found) == TEXT.strip()
    assert with_only(TEXT, found[2:3]).startswith("# Guide\n\n## Design\n### Details\n- Keep")
    fine = pieces("instructions", TEXT, fine=True)
    assert with_only(TEXT, fine) == TEXT.strip()
    assert [each.title for each in fine[3:5]] == ["- Keep it small. - Very small.", "- Ask first."]
    assert len(pieces("instructions", "One.\n\n1. Two.\n2. Three.", fine=False)) == 3


def test_it_finds_the_section_and_writes_only_a_new_folder(suite, server, ablate):
    server.script = needing(["Read the records"])
    done = ablate()
    assert (done.code, needed(done)) == (0, {"Design": ["consult"]})
    assert [each["tokens"] for each in done.json["sections"]][:2] == [4, 14]
    trimmed = suite.read(f"{done.json['wording']}/instructions.md")
    assert "Read the records" in trimmed and "Run the tests" not in trimmed
    assert suite.read("wording/instructions.md") == TEXT
    assert not any("secret" in each.prompt for each in server.requests)
    assert not (suite.root / "ladder.history").exists()
    assert suite.run("--wording", done.json["wording"]).code == 0
    assert "may still matter" in suite.ladder("ablate", "--resume").out


def test_fine_goes_down_to_list_items_and_keeps_the_line_ends(suite, server, ablate):
    suite.write("wording/instructions.md", b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    server.script = needing(["Ask first", "Opening"])
    done = ablate("--fine")
    assert list(needed(done)) == ["Opening words.", "- Ask first."]
    written = (suite.root / done.json["wording"] / "instructions.md").read_bytes()
    assert written.endswith(b"### Details\r\n- Ask first.\r\n")


def test_of_two_sections_that_cover_for_each_other_one_is_kept(suite, server, ablate):
    server.script = needing(["Read the records"], ["Run the tests"])
    done = ablate()
    assert [each["title"] for each in done.json["sections"] if each["covered"]] == ["Design"]
    assert suite.run("--wording", done.json["wording"]).code == 0


def test_nothing_is_written_when_the_scenarios_test_none_of_it(server, ablate):
    server.script = good
    done = ablate()
    assert (done.code, needed(done), done.json["wording"]) == (0, {}, None)
    server.script = never
    done = ablate()
    assert (done.code, done.json["failing"]) == (3, ["cache/positive", "queue/positive"])


def test_a_budget_stops_it_and_resume_pays_for_nothing_twice(suite, server, ablate):
    server.script = needing(["Run the tests"])
    whole = ablate().json["spend"]["attempts"]
    done = ablate("--max-trials", whole - 2)
    assert (done.code, done.json["wording"]) == (3, None)
    assert "ladder ablate --resume" in done.json["notices"][0]
    done = ablate("--resume")
    assert (done.code, needed(done), server.trials) == (0, {"Testing": ["consult"]}, 2 * whole)


def test_a_skills_body_needs_a_criterion_to_show_anything(suite, server):
    skills_suite(suite).ladder("freeze")
    done = suite.ladder("ablate", "--skill", "billing")
    assert (done.code, server.trials) == (2, 0) and "add a criterion" in done.err
    path = "scenarios/billing/level-1/case-0.yaml"
    suite.write(
        path, suite.read(path).replace("negative:", "  require: [matches: Taxed]\nnegative:")
    )
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing") + "# Tax\nAdd VAT.\n")
    suite.ladder("freeze")
    server.script = lambda r: (
        say("Taxed." if "VAT" in r.results[0] else "Done.")
        if r.results
        else call("use_skill", name=r.prompt.split()[2])
    )
    done = suite.ladder("ablate", "--json", "--behaviour", "billing")
    assert needed(done) == {"Tax": ["billing"]} and "shipping level 1" in done.json["notices"][0]
    body = suite.read(f"{done.json['wording']}/skills/billing/SKILL.md")
    assert (
        body
        == "---\nname: billing\ndescription: Use for billing questions.\n---\n# Tax\nAdd VAT.\n"
    )


def test_three_sections_of_twenty_are_found_in_a_quarter_of_the_trials(tmp_path):
    exact, harmful, trials = changes.ablation(tmp_path, 12, changes.STEADY, 0.02, samples=2)
    assert (exact, harmful) == (1, 0) and trials <= 0.25


def test_an_imported_file_has_its_own_sections_and_the_one_that_imports_it_stays(
    suite, server, ablate
):
    suite.write("wording/instructions.md", "# Design\nSee @design.md\n\n# Licence\nMIT.\n")
    suite.write("wording/design.md", "\r\n# Records\r\nRead the records.\r\n# Colours\r\nBlue.\r\n")
    server.script = needing(["Read the records"])
    done = ablate()
    assert [(s["part"], s["title"], bool(s["needed_by"])) for s in done.json["sections"]] == [
        ("instructions", "Design", True),
        ("instructions", "Licence", False),
        ("design.md", "Records", True),
        ("design.md", "Colours", False),
    ]
    trimmed = suite.read(f"{done.json['wording']}/instructions.md")
    assert " ".join(trimmed.split()) == "# Design See design.md # Records Read the records."


def test_wording_that_only_does_harm_is_not_called_untested(server, ablate):
    server.script = lambda request: (
        never(request) if "Ask first" in request.system else good(request)
    )
    done = ablate()
    assert (done.code, len(done.json["failing"])) == (3, 2)
