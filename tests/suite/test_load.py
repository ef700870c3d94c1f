"""Mistakes are reported together and placed; files as people save them just work."""

import os
import resource

import pytest

import ladder
from ladder.core.files import File
from ladder.files.front_matter import with_description
from ladder.suite.registry import registered
from ladder.suite.wording import from_files

PAIR = "scenarios/level-1/queue.yaml"
SKILL = "---\nname: design\ndescription: Use when: a design changes\n---\nRead first.\n"


def test_every_mistake_is_reported_at_once_with_its_place_and_remedy(suite, server):
    suite.configure(levels={1: {"reps": 0, "barr": 1}}, tier={"x": {}})
    suite.tier(modle="x")
    suite.tier("other", agent="opnai")
    suite.write(PAIR, "fixture: ap\npositive:\n  prompt: A\n  require: [cite]\n")
    suite.write(
        "scenarios/level-1/b.yaml", "band: hard\npositive:\n  promt: A\ntrigger: {reed: a}\n"
    )
    suite.write("scenarios/level-1/c.yaml", "positive: {prompt: A}\npositive: {prompt: B}\n")
    suite.write("scenarios/level-1/d.yaml", "trigger:\n  all:\n  - run: '('\n  - read: /etc/x\n")
    suite.write("scenarios/level-1/f.yaml", "require:\n- no_refusal: yes\n- no_refusal: no\n")
    suite.write("scenarios/e.yaml", "{}")
    suite.pair("queue", 2, "reserve")
    suite.write("wording/skills/s/SKILL.md", "---\ndescription: 'unclosed\n---\n")
    done = suite.ladder("run", "--draft")
    assert (done.code, server.requests) == (2, [])
    for said in [
        "ladder.toml: levels.1.reps: must be a whole number, at least 1",
        "levels.1.barr: unknown key; did you mean 'bar'?",
        "tier: unknown table; did you mean 'tiers'?",
        "tiers.main.modle: unknown key; did you mean 'model'?",
        "tiers.other.agent: unknown agent; did you mean 'openai'?",
        "queue.yaml:1: fixture: no such folder with files in fixtures/; did you mean 'app'?",
        "queue.yaml:1: has no negative; add one, or give the reason in `unpaired:`",
        "queue.yaml:4: positive.require.1: no such criterion",
        "b.yaml:1: band: must be one of typical, edge, adversarial",
        "b.yaml:3: positive.promt: unknown key; did you mean 'prompt'?",
        "b.yaml:4: trigger.reed: unknown check; did you mean 'read'?",
        "c.yaml:2: positive: duplicate key, also on line 1",
        "d.yaml:3: trigger.all.1.run: is not a regular expression",
        "d.yaml:4: trigger.all.2.read: must be a path inside the workspace",
        "f.yaml:3: require.2.no_refusal: cannot be switched off",
        "scenarios/e.yaml: would never run",
        "reserve/level-2: has no level; add [levels.2]",
        "has the same name as scenarios/level-1/queue.yaml",
        "skills/s/SKILL.md: the skill would never load",
    ]:
        assert said in done.err


@pytest.mark.parametrize("prompt", ["no", "1.10", "007", "2026-03-03", "null", "12:30", "true"])
def test_a_prompt_is_the_text_that_was_typed(suite, prompt):
    suite.write(PAIR, f"positive:\n  prompt: {prompt}\nnegative:\n  prompt: B\n")
    assert ladder.load(suite.root).scenarios()[0].prompt == prompt


def test_a_prompt_that_yaml_would_cut_at_a_hash_is_a_mistake(suite):
    suite.write(
        PAIR, "band: edge #ok\nnegative:\n  prompt: 한글 # ok\npositive:\n  prompt: Fix bug #12\n"
    )
    assert suite.ladder("freeze").err.splitlines()[1:] == [
        f"  {PAIR}:5: positive.prompt: YAML would drop everything from the # on; "
        "put the text in quotes, or a space after the # of a comment"
    ]


def test_letter_case_and_spellings_of_true_do_not_matter(suite):
    (suite.root / PAIR).unlink()
    text = "Band: Edge\nPinned: YES\nrequire:\nPositive: {Prompt: A}\nNEGATIVE: {prompt: B}\n"
    suite.write("scenarios/level-1/queue.YML", text)
    [pair] = ladder.load(suite.root).pairs
    assert (pair.band, pair.pinned, len(pair.scenarios)) == ("edge", True, 2)


def test_a_windows_checkout_with_litter_is_still_frozen_and_clear(suite):
    suite.pair("held", folder="reserve")
    suite.configure(levels={1: {"reps": 5, "clear_after": 1}})
    assert suite.run().status == "clear"
    for file in suite.root.rglob("*"):
        if file.is_file() and ".ladder" not in file.parts:
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    for name in (
        ".DS_Store",
        "__pycache__/a.pyc",
        "queue.yaml~",
        ".queue.yaml.swp",
        "#a#",
        "._a.yaml",
    ):
        for folder in ("scenarios/level-1", "reserve/level-1", "fixtures/app", "wording"):
            suite.write(f"{folder}/{name}", b"\0\xff")
    assert suite.ladder("freeze", "--check").code == 0
    assert suite.ladder("status", "--check").code == 0


def test_a_file_in_another_encoding_is_named(suite):
    suite.write(PAIR, "positive:\n  prompt: café\n".encode("cp1252"))
    assert "queue.yaml:2: is not UTF-8" in suite.ladder("freeze").err


def test_korean_and_chinese_give_the_same_result_under_an_ascii_locale(suite, server):
    suite.pair(
        "한글", positive={"prompt": "architecture 바꿔 주세요"}, negative={"prompt": "修改拼写"}
    )
    suite.write("fixtures/app/文档 一.md", "内容")
    assert suite.run().status == "pass"
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    server.requests.clear()
    out, err = suite.spawn("run", env=plain).communicate()
    assert "CLEAR" in out, err
    assert "修改拼写" in {request.prompt for request in server.requests}


def test_wording_is_read_where_it_ships_without_its_tests(suite, tmp_path):
    shipped = tmp_path / "repo"
    for path, text in {
        "CLAUDE.md": "Ship this.",
        "skills/design/SKILL.md": SKILL,
        "skills/design/notes.md": "More.",
        "skills/design/evals/evals.json": "[]",
        "skills/design/suite/ladder.toml": "",
    }.items():
        (shipped / path).parent.mkdir(parents=True, exist_ok=True)
        (shipped / path).write_text(text, encoding="utf-8")
    suite.configure(
        wording={"instructions": "../repo/CLAUDE.md", "skills": str(shipped / "skills")}
    )
    wording = ladder.load(suite.root).wording
    assert wording.instructions == "Ship this."
    assert [(s.description, set(s.files)) for s in wording.skills] == [
        ("Use when: a design changes", {"SKILL.md", "notes.md"})
    ]


def test_what_the_instructions_import_is_wording_too(suite):
    suite.write("CLAUDE.md", "@AGENTS.md\nNot `@a.md`, me@a.md, @absent, @../x or @reserve/a.md.")
    suite.write("AGENTS.md", "See @docs/a.md.")
    suite.write("docs/a.md", "Deep, and back to @../AGENTS.md")
    for path in ("a.md", "../x", "reserve/a.md"):
        suite.write(path, "Never.")
    suite.configure(wording={"instructions": "CLAUDE.md"})
    assert ladder.load(suite.root).wording.instructions == (
        "AGENTS.md\nNot `@a.md`, me@a.md, @absent, @../x or @reserve/a.md."
        "\n\nSee docs/a.md.\n\nDeep, and back to ../AGENTS.md"
    )


def test_a_variant_or_no_wording_is_delivered_instead(suite, server):
    suite.write("variant/instructions.md", "Try this.")
    suite.run("--wording", suite.root / "variant")
    suite.run("--wording", "none")
    assert {request.system for request in server.requests} == {"Try this.", ""}
    assert suite.run("--wording", suite.root / "absent").code == 2


def test_wording_that_would_never_be_delivered_is_a_mistake(suite):
    (suite.root / "wording/instructions.md").rename(suite.root / "wording/instruction.md")
    assert "rename it to instructions.md" in suite.ladder("freeze").err


def test_a_suite_is_found_upward(suite, monkeypatch):
    monkeypatch.chdir(suite.root / "fixtures/app/docs")
    assert ladder.load().root == suite.root.resolve()


def test_oversized_input_is_refused_under_a_cap_on_memory_and_time(suite):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 45)
    )
    suite.write("scenarios/level-1/bomb.yaml", bomb)
    suite.write("scenarios/level-1/deep.yaml", "[" * 60 + "]" * 60)
    suite.write("scenarios/level-1/deeper.yaml", "[" * 100_000)
    suite.write("scenarios/level-1/long.yaml", "#" * 11 * 2**20)
    _, err = suite.spawn("freeze", preexec_fn=capped).communicate()
    assert all(
        said in err
        for said in ("aliases counted", "more than 50 deep", "deeper.yaml:1", "limit of 10 MB")
    )
    os.truncate(suite.write("fixtures/app/huge.bin", ""), 2**31)
    process = suite.spawn("freeze", preexec_fn=capped)
    assert "huge.bin is over the limit of 100 MB" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize("kind", sorted(registered("agents")))
def test_a_tier_of_every_kind_loads(suite, kind):
    suite.write("bot.py", "")
    own = {"python": {"function": "bot:run"}, "command": {"command": "sh bot.py"}}
    own["http"] = {"url": "http://127.0.0.1/chat", "body": {"q": "{{prompt}}"}}
    suite.configure(tiers={"main": {"agent": kind, "model": "a/b", **own.get(kind, {})}})
    assert suite.ladder("freeze").code == suite.ladder("status").code == 0


@pytest.mark.parametrize(
    ("line", "hinted"), [(r'a = "C:\Users"', True), (r'a = "\d+"', True), ('a = "open', False)]
)
def test_bad_toml_is_given_its_line_and_a_backslash_its_remedy(suite, line, hinted):
    suite.write("ladder.toml", f"# A suite\n{line}\n")
    said = " ".join(suite.ladder("status").err.split())
    assert "ladder.toml:2: not valid TOML" in said
    assert ("a backslash needs" in said) == hinted


def test_a_bare_toml_date_is_its_text(suite):
    suite.write("ladder.toml", suite.read("ladder.toml") + "tools.today.returns = 2027-01-02\n")
    assert ladder.load(suite.root).tools[0].returns == "2027-01-02"


@pytest.mark.parametrize(
    ("description", "other"),
    [
        ("Cut a release", "argument-hint: [version] [audience]"),
        ("Cut a release", "metadata:\n\towner: me"),
        ("Cut a release", "tags:\n- a\ntags: b"),
        ("[Beta] Cut a release", "paths: *.md"),
        ("`git tag` it: then push", "compatibility: Needs: git"),
        ('"Ship it" means: release', "metadata:\n  owner: me\nnotes: |\n  a: b"),
    ],
)
def test_front_matter_that_claude_code_loads_is_accepted(description, other):
    text, mistakes = f"---\ndescription: {description}\n{other}\n---\nBody", []
    wording = from_files({"skills/s/SKILL.md": File(text.encode())}, mistakes)
    assert (mistakes, [each.description for each in wording.skills]) == ([], [description])


def test_the_last_of_two_descriptions_counts_and_is_the_one_replaced():
    text = "---\ndescription: One\ndescription: Two\n---\ndescription: Body"
    for written, description in ((text, "Two"), (with_description(text, "New"), "New")):
        [skill] = from_files({"skills/s/SKILL.md": File(written.encode())}, []).skills
        assert (skill.description, skill.body) == (description, "description: Body")
