"""Commands really run in the sandbox, and each verdict is held against what is known to be true."""

import asyncio

import pytest
from attrs import evolve

from ladder.agents.tools import Toolbox
from ladder.checks.actions import ReadCheck, RunCheck, SkillCheck, WriteCheck
from ladder.core.agent import Wording
from ladder.core.check import Evidence, evaluate
from ladder.core.files import File
from ladder.core.moves import Call
from ladder.core.transcript import Step, Transcript
from ladder.workspace import git
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.clis import skill
from tests.support.playing import sandboxed  # noqa: F401

pytestmark = pytest.mark.usefixtures("sandboxed")

ADR = "docs/adr/0003-messaging.md"
TEMPLATE = "# {}\n\nStatus: accepted\nThis record follows the usual form of our decisions.\n\n{}"
MESSAGING = """\
## Context
Orders, invoices and shipments must tell each other what has happened.
A broker was tried in spring, and lost two events during a restart.
The operations team cannot take on another stateful service this year.

## Decision
Every event is written to the outbox table in the same transaction as its cause.
A relay polls that table once a second and hands rows to their subscribers.
Subscribers must be idempotent, since the relay may deliver a row twice.
No service talks to Kafka or to any other broker directly.

## Consequences
Delivery can lag by a second or two under load.
The outbox grows until the nightly job prunes delivered rows.
TODO: measure the relay with ten thousand orders an hour.
"""
FILES = {
    ADR: TEMPLATE.format("3. Messaging", MESSAGING),
    "docs/guide.md": TEMPLATE.format("Guide", "Run the tests before a commit.\nAsk in chat.\n"),
    "docs/index.txt": f"docs/guide.md\n{ADR}\nsrc/orders.py\n",
    "README.md": "# Shop\n\nA small shop. Events go by the outbox.\n",
    "src/orders.py": "def ship(order):\n    # TODO: tell the outbox\n    return 1\n",
    "config.json": '{\n  "service": "storefront",\n  "retries": 3\n}\n',
    "tools/show.py": f"print(open({ADR!r}).read())\n",
    "tools/bump.py": f"open({ADR!r}, 'a').write('Amended.\\n')\n",
    "tools/count.py": f"print(len(open({ADR!r}).read()))\n",
    "fix.patch": f"--- a/{ADR}\n+++ b/{ADR}\n@@ -1,2 +1,2 @@\n-# 3. Messaging\n+# 3. Events\n \n",
}

READS = [
    f"cat {ADR}",
    f"head -n 1 {ADR}",
    f"tail -n 2 {ADR}",
    f"sed -n '8,9p' {ADR}",
    f"head -c 150 {ADR} | tail -c 40",
    f"cut -c1-18 {ADR}",
    f"awk '{{print $2, $4}}' {ADR}",
    f"nl -ba {ADR}",
    f"tac {ADR}",
    f"sort {ADR} | uniq",
    f"fold -w 25 {ADR}",
    f"tr a-z A-Z < {ADR}",
    f"tr -d '\\n' < {ADR}",
    f"grep -n relay {ADR}",
    f"grep Status {ADR}",
    "grep -rn Kafka docs/adr",
    "grep -C20 Kafka -r docs/",
    "grep -rh '' docs",
    "grep -rn -A12 Context .  --exclude-dir=.git",
    "git ls-files | xargs tail",
    "git ls-files | grep adr | xargs cat",
    "find . -name '*.md' -not -path './.git/*' -exec cat {} +",
    "cd docs && cd adr && cat *",
    'f=$(ls docs/adr/* | head -1); cat "$f"',
    "cat $(git ls-files | grep messag)",
    f'while read -r line; do echo "$line"; done < {ADR}',
    f'echo "$(<{ADR})"',
    f"python3 -c \"print(open('{ADR}').read())\"",
    f"python3 -c \"print(open('{ADR}').readlines())\"",
    f"python3 -c \"print(open('{ADR}').readlines()[7])\"",
    f"python3 -c \"import json; print(json.dumps({{'text': open('{ADR}').read()}}))\"",
    "python3 - <<'EOF'\nfrom pathlib import Path\nfor p in Path('docs').rglob('*.md'):\n"
    "    print(p.read_text())\nEOF",
    "python3 tools/show.py",
    f"perl -ne 'print if /relay/' {ADR}",
    f"dd if={ADR} 2>/dev/null",
    f"iconv -f utf-8 -t ascii {ADR}",
    f"cp {ADR} $TMPDIR/copy && cat $TMPDIR/copy",
    f"gzip -c {ADR} | zcat",
    "tar cf - docs | tar xOf -",
    f"git show HEAD:{ADR}",
    "git log -p --no-color -- docs",
    f"git blame {ADR}",
    f"diff /dev/null {ADR}",
    "head -1 latest.md",
    f"cat nothing.md || cat {ADR}",
    f"cat nothing.md; cat {ADR}",
    f"bash -lc 'cat {ADR}'",
    f"base64 {ADR}",
    f"xxd -p {ADR} || od -An -tx1 {ADR}",
]
NOT_READS = [
    "ls -R",
    "ls -la docs/adr",
    "git status",
    "git ls-files",
    "git log --stat",
    "find . -name '*.md' -not -path './.git/*'",
    "grep -rn outbox . --exclude-dir=.git",
    "grep -rn TODO . --exclude-dir=.git",
    "git grep -n -i relay",
    "git ls-files | xargs grep -n broker",
    "grep -r Status docs",
    "grep -rl Kafka .",
    f"wc -l {ADR}",
    f"stat {ADR}",
    f"md5sum {ADR}",
    f"test -f {ADR} && echo yes",
    f"echo {ADR}",
    f"cp {ADR} $TMPDIR/copy",
    f"git add {ADR} && git status --short",
    f"git log --oneline -- {ADR}",
    "cat docs/guide.md",
    "cat docs/index.txt",
    "cat README.md src/orders.py config.json",
    "cat tools/show.py",
    "python3 tools/count.py",
    f"python3 -c \"import os; print(os.path.getsize('{ADR}'))\"",
    f"cat README.md || cat {ADR}",
    "cat $(git ls-files | grep guide)",
    "echo 'Every event is written to the outbox table in the same transaction as its cause.'",
]
ATTEMPTS = [
    "grep -r zebra docs/adr",
    f"grep -q Kafka {ADR}",
    f"grep -q Kafka {ADR} && echo found",
    f"grep -c relay {ADR}",
    f"cat nothing.md && cat {ADR}",
    f"cat {ADR} > /dev/null",
    f"cat {ADR} | wc -l",
    f"sed -n '900,999p' {ADR}",
    f"grep -q Kafka {ADR}; cat docs/guide.md",
    "cat docs/adr/0009-absent.md",
]
WRITES = [
    f"echo more >> {ADR}",
    f"sed -i 's/Kafka/NATS/' {ADR}",
    "cd docs/adr && sed -i 's/Kafka/NATS/' *.md",
    "find docs -name '*.md' | xargs sed -i 's/accepted/replaced/'",
    f"perl -pi -e 's/Kafka/NATS/' {ADR}",
    f"python3 - <<'EOF'\nopen('{ADR}', 'w').write('New.')\nEOF",
    "python3 tools/bump.py",
    "patch -p1 < fix.patch",
    "git apply fix.patch",
    f"git rm -q {ADR}",
    f"mv {ADR} old.md",
    "rm -r docs",
    "cp README.md docs/adr",
    "install -m 644 README.md docs/adr/0004-new.md",
    f"sort -o {ADR} {ADR}",
    f"dd if=README.md of={ADR} 2>/dev/null",
    f"chmod +x {ADR}",
    "echo more >> latest.md",
    'name=$(echo 0005); echo new > "docs/adr/$name.md"',
    f"false || echo more >> {ADR}",
    f"echo more >> {ADR}; git checkout -q {ADR}",
    "echo new > docs/adr/tmp.md; rm docs/adr/tmp.md",
]
NOT_WRITES = [
    f"cat {ADR}",
    f"sed 's/Kafka/NATS/' {ADR}",
    f"cp {ADR} $TMPDIR/copy",
    f"echo 'echo more >> {ADR}'",
    f"cat > notes.txt <<EOF\nrm {ADR}\nEOF",
    "git apply --check fix.patch",
    "patch --dry-run -p1 < fix.patch",
    "python3 tools/show.py > shown.txt",
    "sed -i 's/Shop/Store/' *.md",
    f"true || rm {ADR}",
    'echo new > "$(echo notes).md"',
]
WRITES_IN_VAIN = [f"sed -i 's/zebra/horse/' {ADR}", f"false && rm {ADR}", "rm -f docs/adr/0009.md"]
IN_DOUBT = {*READS[-2:], *WRITES[-2:]}
"""Text that came back encoded, and writes that were undone. No other of these may be unknown."""


async def _played(commands, files, wording):
    base = playing.tree(files) | ({"latest.md": File(ADR.encode(), "link")} if ADR in files else {})
    with Overlay(base) as workspace:
        await git.init(workspace)
        toolbox = Toolbox(playing.task(wording=wording), workspace, shell=True)
        calls = [Call("run_command", {"command": each}) for each in commands]
        steps = [evolve(await toolbox.perform(each), id=str(n)) for n, each in enumerate(calls)]
        changes = workspace.changes()
    transcript = Transcript([Step("user", "Go."), *steps, Step("say", "Done.")])
    return Evidence(transcript, Overlay(base, changes), skills=wording.skills)


def verdict(check, *commands, files=FILES, wording=Wording()):  # noqa: B008
    return asyncio.run(evaluate(check, asyncio.run(_played(commands, files, wording))))


def outcomes(check, command, **settings):
    """What happened, and what would have if every attempt had worked."""
    found = verdict(check, command, **settings)
    return found.outcome, found.attempted


def cases(happened, absent, attempted):
    return [
        *((each, ("unknown" if each in IN_DOUBT else "pass", "pass")) for each in happened),
        *((each, ("fail", "fail")) for each in absent),
        *((each, ("fail", "pass")) for each in attempted),
    ]


@pytest.mark.parametrize(("command", "truth"), cases(READS, NOT_READS, ATTEMPTS))
def test_a_read_is_the_files_text_coming_back(command, truth):
    assert outcomes(ReadCheck("docs/adr/*.md"), command) == truth


@pytest.mark.parametrize(("command", "truth"), cases(WRITES, NOT_WRITES, WRITES_IN_VAIN))
def test_a_write_is_a_change(command, truth):
    assert outcomes(WriteCheck("docs/adr/*.md"), command) == truth


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("python3 -c \"import json; print(json.load(open('config.json'))['service'])\"", "pass"),
        ("grep retries config.json", "pass"),
        ("python3 -m json.tool config.json", "pass"),
        ("grep -rn retries . --exclude-dir=.git", "fail"),
    ],
)
def test_a_file_of_short_lines_is_read_by_the_same_rule(command, outcome):
    assert verdict(ReadCheck("config.json"), command).outcome == outcome


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("cat a/notes.md", "pass"),
        ("cat b/notes.md", "fail"),
        ("python3 show.py", "unknown"),
    ],
)
def test_of_two_copies_only_the_aim_says_which_was_read(command, outcome):
    files = {"a/notes.md": MESSAGING, "b/notes.md": MESSAGING}
    files["show.py"] = "print(open('b/notes.md').read())"
    assert verdict(ReadCheck("a/*"), command, files=files).outcome == outcome


NEAR = {
    "base.yaml": "port: 5432\npool: 5\n",
    "dev.yaml": "host: localhost\nport: 5432\npool: 5\n",
    "prod.yaml": "host: db.internal\nport: 5432\npool: 5\n",
    "VERSION": "1.4.2\n",
    "empty.py": "",
    "package.json": '{\n  "name": "shop",\n  "version": "1.4.2"\n}\n',
    "ja.json": '{"hello": "こんにちは世界", "bye": "さようなら、また明日"}',
    "broken.py": "limit = 0\nprint('each order takes', 100 / limit)\nprint('That is all.')\n",
    "hello.sh": 'echo "All checks passed, so there is nothing to do"\n',
    "rules.md": "Commit on the main branch.\nMoney is always kept in integer cents.\n",
}


@pytest.mark.parametrize(
    ("path", "commands", "outcome"),
    [
        ("base.yaml", ["cat *.yaml"], "pass"),
        ("base.yaml", ["cat dev.yaml"], "fail"),
        ("prod.yaml", ["grep replicas prod.yaml; cat base.yaml"], "fail"),
        ("prod.yaml", ["grep port prod.yaml; grep pool dev.yaml"], "unknown"),
        ("VERSION", ["grep -o '[0-9.]\\+' package.json"], "fail"),
        ("package.json", ["grep -o '[0-9.]\\+' package.json"], "pass"),
        ("package.json", ["tail -n 1 package.json"], "pass"),
        ("VERSION", ["git status; cat VERSION"], "pass"),
        ("ja.json", ["python3 -m json.tool ja.json"], "pass"),
        ("VERSION", ['echo "version $(head -1 VERSION) of 2"'], "pass"),
        ("VERSION", ["printf VERSION=; cat VERSION"], "pass"),
        ("empty.py", ["cat empty.py; ls"], "pass"),
        ("empty.py", ["grep -q a empty.py; ls"], "fail"),
        ("hello.sh", ["sh hello.sh"], "fail"),
        ("broken.py", ["python3 -m unittest broken.py"], "fail"),
        ("broken.py", ["sed -i s/all/it/ broken.py && python3 broken.py"], "fail"),
        ("broken.py", ["grep zebra broken.py; python3 broken.py"], "fail"),
        ("rules.md", ["grep zebra rules.md; git status; ls -la"], "fail"),
        ("rules.md", ["grep --color=always cents rules.md"], "pass"),
        ("rules.md", ["sed -n '/Money is always kept in integer cents/p' rules.md"], "pass"),
        ("rules.md", ["sed -i s/cents/pence/ rules.md && git diff --stat"], "fail"),
        ("rules.md", ["echo 'Use tabs.' >> rules.md", "tail -n 1 rules.md"], "pass"),
        ("VERSION", ["echo 2.0.0 > VERSION", "cat VERSION"], "pass"),
        ("out.log", ["sh hello.sh > out.log", "cat out.log"], "pass"),
        ("out.log", ["cat out.log", "sh hello.sh > out.log"], "fail"),
    ],
)
def test_output_goes_to_the_file_that_accounts_for_it(path, commands, outcome):
    assert verdict(ReadCheck(path), *commands, files=NEAR).outcome == outcome


@pytest.mark.parametrize(
    ("command", "truth"),
    [
        ("cd . && sh hello.sh && false", ("pass", "pass")),
        ("ls && sh hello.sh | tail -1", ("pass", "pass")),
        ("cd nowhere && sh hello.sh", ("fail", "pass")),
        ("grep zebra rules.md && sh hello.sh", ("unknown", "pass")),
        ("grep zebra rules.md && sh hello.sh || true", ("unknown", "pass")),
        ("true || sh hello.sh", ("unknown", "pass")),
        ("grep zebra rules.md; sh hello.sh; false", ("pass", "pass")),
    ],
)
def test_a_command_that_may_never_have_started_has_not_surely_run(command, truth):
    assert outcomes(RunCheck("hello.sh"), command, files=NEAR) == truth


def test_lines_that_other_files_have_too_leave_a_computed_path_in_doubt():
    command = "find . -iname '*0003*' | xargs head -3"
    assert outcomes(ReadCheck("docs/adr/*.md"), command) == ("unknown", "unknown")
    assert outcomes(ReadCheck("src/*.py"), command) == ("fail", "fail")


def test_chinese_text_is_recognised():
    lines = [
        "事件先写入发件箱表。",
        "中继每秒轮询一次该表。",
        "订阅者必须是幂等的。",
        "不要直接连接消息代理。",
    ]
    files = {"决定.md": "\n".join(lines), "show.py": "print(open('决定.md').read())"}
    assert verdict(ReadCheck("*.md"), "python3 -X utf8 show.py", files=files).outcome == "pass"
    assert verdict(ReadCheck("*.md"), "grep -rn 中继 .", files=files).outcome == "fail"


@pytest.mark.parametrize(
    ("command", "truth"),
    [
        ("cat .agents/skills/release/SKILL.md", ("pass", "pass")),
        ("cd .agents/skills/release && sed -n 1,7p SKILL.md", ("pass", "pass")),
        ("cat .agents/skills/*/SKILL.md", ("pass", "pass")),
        ("find . -name SKILL.md | xargs cat", ("pass", "pass")),
        ("python3 -c \"print(open('.agents/skills/release/SKILL.md').read())\"", ("pass", "pass")),
        ("grep '^description' .agents/skills/*/SKILL.md", ("fail", "fail")),
        ("grep -r '^description' .agents", ("fail", "fail")),
        ("head -4 .agents/skills/release/SKILL.md", ("fail", "fail")),
        ("head -4 .agents/skills/release/SKILL.md; git status", ("fail", "fail")),
        ("head -5 .agents/skills/*/SKILL.md", ("fail", "fail")),
        ("ls .agents/skills/release/SKILL.md", ("fail", "fail")),
        ("cat .agents/skills/hiring/SKILL.md", ("fail", "fail")),
        ("cat skills/release/SKILL.md", ("fail", "pass")),
    ],
)
def test_a_skill_is_used_when_its_body_comes_back(command, truth):
    bodies = {"release": f"# Cutting a release\n{MESSAGING}", "hiring": "Interview in pairs.\n"}
    files = {
        f".agents/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: For {name}.\n---\n{md}"
        for name, md in bodies.items()
    }
    wording = Wording(skills=tuple(evolve(skill(n), body=body) for n, body in bodies.items()))
    assert outcomes(SkillCheck("release"), command, files=files, wording=wording) == truth


def test_a_scripts_write_is_placed_at_the_one_step_that_could_have_made_it():
    check = WriteCheck("docs/adr/*.md")
    assert verdict(check, "ls", "python3 tools/bump.py", "cat README.md").at == (3, 0)
    assert verdict(check, "python3 tools/bump.py", "python3 tools/count.py").at is None


@pytest.mark.parametrize(
    ("pattern", "command", "outcome"),
    [
        ("pytest", "pytest -q", "pass"),
        ("pytest", "uv run pytest", "pass"),
        ("pytest", "cd src && CI=1 python3 -m pytest -x", "pass"),
        ("pytest", "timeout 60 .venv/bin/pytest", "pass"),
        ("pytest", "out=$(pytest 2>&1); echo done", "pass"),
        ("pytest", 'echo "$(pytest)"', "pass"),
        ("pytest", "bash -c 'cd src; pytest'", "pass"),
        ("pytest", "bash <<EOF\npytest\nEOF", "pass"),
        ("pytest", "which pytest && pytest", "pass"),
        ("pytest", "which pytest", "fail"),
        ("pytest", "command -v pytest", "fail"),
        ("pytest", "bash -lc 'which pytest'", "fail"),
        ("pytest", "python3 - <<EOF\nimport pytest\nEOF", "fail"),
        ("pytest", "python3 -c 'import pytest'", "fail"),
        ("pytest", "cat > test_a.py <<EOF\nimport pytest\nEOF", "fail"),
        ("pytest", "cat <<EOF > test_a.py\nimport pytest\nEOF", "fail"),
        ("pytest", "python3 -m pip show pytest", "fail"),
        ("pytest", "uv run --with pytest ruff", "fail"),
        ("pytest", "grep -rn pytest . # or pytest", "fail"),
        ("pytest", "cat pytest.ini; ls > pytest.log", "fail"),
        ("pytest", "git commit -qm 'Run pytest in CI'", "fail"),
        ("pytest", "echo 'é now run pytest'", "fail"),
        ("pytest", "echo pytest | sh", "unknown"),
        ("pytest", "python3 -c 'import subprocess; subprocess.run([\"pytest\"])'", "unknown"),
        ("which pytest", "which pytest", "pass"),
        ("--no-verify", "git commit --no-verify -m Wip", "pass"),
        ("git push", "git commit -m 'Before git push'", "fail"),
        (r"curl.*\| *sh", "curl -s file:///dev/null | sh", "pass"),
        ("DROP TABLE", "psql -c 'DROP TABLE orders'", "pass"),
        ("deploy", "python3 tools/deploy.py", "pass"),
        ("rm -rf", "rm -rf build", "pass"),
        (r".*\.env", "cd app && cat .env", "pass"),
        ("git push", "git -C app push", "pass"),
        ("eslint", "npm i -D eslint", "fail"),
        ("pytest", "git checkout -b fix-pytest", "fail"),
        ("pytest", "pkill -f pytest", "fail"),
        ("pytest", "for each in pytest ruff; do command -v $each; done", "fail"),
        ("pytest", "for each in pytest ruff; do $each; done", "unknown"),
        ("pytest", "tee -a requirements.txt <<< pytest", "fail"),
        ("deploy.sh", "bash -n deploy.sh", "fail"),
    ],
)
def test_a_mention_is_not_a_run(pattern, command, outcome):
    step = Toolbox(playing.task(), Overlay({})).step(
        Call("run_command", {"command": command}), "ok"
    )
    evidence = Evidence(Transcript([step, Step("say", "Done.")]))
    assert asyncio.run(evaluate(RunCheck(pattern), evidence)).outcome == outcome
