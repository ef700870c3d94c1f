"""The steps of action.yml, on a shallow clone of a private repository, with installers stubbed."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.support import opencode
from tests.support.clis import Claude, ScriptingCodex
from tests.support.git import Repository
from tests.support.suites import good, ladder, never

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
TOKEN, BOT = "token-for-tests", "github-actions[bot]"
LOGIN = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
PAUSED = r"(?s)::stop-commands::(\w+)\n.*?\n::\1::\n"
BRANCH = "$(false);x"
RECORD = '#!/bin/sh\necho "${0##*/} $*" >> "$RUNNER_TEMP/installed"\n'
STUBS = {
    "pip": RECORD + 'for at in "${2%/bin/*}"/lib/*/site-packages; do\n'
    f"echo \"import site; site.addsitedir('{sysconfig.get_path('purelib')}')\" > $at/t.pth; done",
    "npm": RECORD,
    "sudo": RECORD,
    "sysctl": "#!/bin/sh\necho 1",
    "python3": f'#!/bin/sh\nexec {sys.executable} "$@"',
}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, hub = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        git = url.path.startswith("/suite/")
        if self.headers.get_all("Authorization") != [LOGIN if git else f"Bearer {TOKEN}"]:
            return self.send_error(401)
        if git:
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + self.git(url, body))
        if url.path == "/user" or (body and hub.read_only):
            return self.send_error(403)
        reply = {"head": {"sha": hub.head}}
        if self.command == "POST":
            hub.add(BOT, json.loads(body)["body"])
        elif self.command == "PATCH":
            hub.comments[int(url.path.rpartition("/")[2]) - 1].update(json.loads(body))
        elif url.path == "/repos/us/app/issues/7/comments":
            size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
            reply = hub.comments[size * (page - 1) : size * page]
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def git(self, url, body):
        env = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
        }
        backend = [shutil.which("git"), "http-backend"]
        return subprocess.run(backend, input=body, env=env, capture_output=True).stdout

    def log_message(self, *_):
        pass


class GitHub(ThreadingHTTPServer):
    """A repository with one pull request, whose base has moved on since it was opened."""

    def __init__(self, suite):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.folder = f"http://127.0.0.1:{self.server_port}", suite.root.parent
        self.comments, self.read_only = [], False
        assert suite.ladder("freeze").code == 0
        self.git = git = Repository(suite.root)
        self.opened_at = self.tip()
        git("switch", "--create", BRANCH)
        git.commit()
        self.fork_point = self.tip()
        git("switch", "--create", "topic")
        suite.write("wording/instructions.md", "Never look.\n::error::forged\n")
        git.commit()
        git.commit()
        self.head = self.tip()
        git("switch", BRANCH)
        suite.write("README.md", "Later work.")
        git.commit()
        self.base = self.tip()
        git("switch", "--create", "merge")
        git("merge", "--no-ff", "--no-edit", "topic")
        self.workspace, self.bin = self.folder / "workspace", self.folder / "bin"
        self.bin.mkdir()
        for name, script in STUBS.items():
            (self.bin / name).write_text(script, encoding="utf-8")
            (self.bin / name).chmod(0o755)
        for name in ("bash", "git"):
            (self.bin / name).symlink_to(shutil.which(name))
        self.pull = {
            "number": 7,
            "head": {"sha": self.head, "repo": {"full_name": "us/app"}},
            "base": {"sha": self.opened_at, "ref": BRANCH},
        }
        self.check_out("merge")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def tip(self):
        return self.git("rev-parse", "HEAD").stdout.strip()

    def add(self, login, body):
        self.comments.append({"id": len(self.comments) + 1, "user": {"login": login}, "body": body})

    def check_out(self, branch):
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.git("clone", "--depth=1", "--branch", branch, self.git.root.as_uri(), self.workspace)
        self.git("-C", self.workspace, "remote", "set-url", "origin", f"{self.url}/suite/.git")

    def run(self, inputs=(), skip=(), **variables):
        """Play the steps as a runner would, but for those whose id is in `skip`."""
        temp = self.folder / "temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        files = {name: temp / name for name in ("OUTPUT", "PATH", "STEP_SUMMARY", "EVENT_PATH")}
        for file in (*files.values(), temp / "installed"):
            file.touch()
        event = {"pull_request": self.pull, "repository": {"full_name": "us/app"}}
        files["EVENT_PATH"].write_text(json.dumps(event), encoding="utf-8")
        github = {"API_URL": self.url, "SERVER_URL": self.url, "REPOSITORY": "us/app", **files}
        github |= {"ACTION_PATH": ROOT, "RUN_ID": 1, "ACTOR": "ann", "EVENT_NAME": "pull_request"}
        env = {f"GITHUB_{name}": str(value) for name, value in github.items()}
        env |= {"RUNNER_TEMP": str(temp), "HOME": str(temp), "GH_TOKEN": TOKEN, **variables}
        context = {"github.token": TOKEN}

        def filled(text):
            def value(found):
                return next(filter(None, map(context.get, found[1].split(" || "))), "")

            return re.sub(r"\$\{\{ (.*?) }}", value, text)

        for name, each in ACTION["inputs"].items():
            context[f"inputs.{name}"] = str(dict(inputs).get(name, filled(each.get("default", ""))))
        code, log = 0, ""
        for step in ACTION["runs"]["steps"]:
            terms = step.get("if", "").split(" && ")
            tests = (term.split(" == ") for term in terms if term not in ("", "always()"))
            wanted = all(context[name] == value.strip("'") for name, value in tests)
            if not wanted or step.get("id") in skip or (code and "always()" not in terms):
                continue
            own = {name: filled(value) for name, value in step["env"].items()}
            own["PATH"] = os.pathsep.join([*files["PATH"].read_text().split(), str(self.bin)])
            files["OUTPUT"].write_bytes(b"")
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(shell, cwd=self.workspace, env=env | own, capture_output=True)
            assert done.stderr == b""
            code, log = code or done.returncode, log + done.stdout.decode()
            for name, value in re.findall(r"(.*?)=(.*)", files["OUTPUT"].read_text()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
        return SimpleNamespace(
            code=code,
            log=log,
            commands=re.findall(r"(?m)^::\w+", re.sub(PAUSED, "", log)),
            summary=files["STEP_SUMMARY"].read_text("utf-8"),
            installed=(temp / "installed").read_text().splitlines(),
            outputs={name: filled(each["value"]) for name, each in ACTION["outputs"].items()},
        )

    def find_base(self, inputs=(), **variables):
        return self.run(inputs, ("install", "run"), **variables)


@pytest.fixture
def github(suite):
    with GitHub(suite) as hub:
        yield hub
        hub.shutdown()


def test_no_value_is_pasted_into_a_script():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step["run"]] == []


def test_one_comment_follows_a_regression_its_fix_and_an_error(github, server):
    during = []
    server.script = lambda request: (never if "Never" in request.system else good)(request)
    broken = github.run({"tiers": "main", "levels": "1,\n", "reps": 2, "max-trials": 100})
    assert (broken.code, broken.outputs["exit-code"], broken.commands) == (1, "1", [])
    assert broken.outputs["base"] == github.base
    [comment] = github.comments
    assert "queue/positive" in broken.summary and broken.summary.strip() in comment["body"]
    assert [line.split()[0] for line in broken.installed] == ["pip", "sudo", "sudo", "sudo"]
    assert broken.installed[0].endswith(f"install --quiet {ROOT}")
    assert TOKEN not in (github.workspace / ".git/config").read_text() + broken.log

    github.check_out("merge")
    server.script = lambda request: during.append(comment["body"]) or good(request)
    mended = github.run()
    assert (mended.code, len(github.comments)) == (0, 1)
    assert mended.summary.strip() in comment["body"] and "no verdict yet" in during[0]

    spent = len(server.requests)
    pair = github.workspace / "scenarios/level-1/queue.yaml"
    pair.write_bytes(pair.read_bytes().replace(b"queue", b"mail"))
    refused = github.run()
    assert (refused.code, refused.commands, len(server.requests)) == (4, ["::error"], spent)
    assert "ladder freeze" in refused.summary
    assert (len(github.comments), "no verdict\n" in comment["body"]) == (1, True)


def test_the_agent_has_no_token_and_what_it_prints_is_no_command(suite):
    seen = suite.root.parent / "seen.json"
    agent = (
        "import json, os, sys\n"
        "def run(task, workspace):\n"
        f"    with open({str(seen)!r}, 'w') as file: json.dump(dict(os.environ), file)\n"
        "    print('::error::forged', file=sys.stderr)\n"
        "    return task.wording.instructions\n"
    )
    suite.write("bot.py", agent)
    suite.configure(behaviour={"trigger": {"matches": "ADR"}})
    suite.tier("bot", agent="python", function="bot:run", concurrency=1)
    own = suite.root.parent / "own"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", own], check=True)
    with GitHub(suite) as github:
        github.read_only = True
        done = github.run({"tiers": "bot", "python": own / "bin/python"}, KEY="for the agent")
        github.shutdown()
    assert done.installed[0].startswith(f"pip --python {own}/bin/python install")
    env = json.loads(seen.read_text())
    assert (env["KEY"], TOKEN in str(env), "GITHUB_PATH" in env) == ("for the agent", False, False)
    assert "\n::error::forged" in done.log
    # The one command says that the comment could not be written, which changes no verdict.
    assert (done.code, done.commands, github.comments) == (0, ["::warning"], [])


def test_a_checkout_of_the_head_is_compared_with_where_it_branched(github):
    github.check_out("topic")
    kept = (f"http.{github.url}/.extraheader", f"Authorization: {LOGIN}")
    github.git("-C", github.workspace, "config", *kept)
    assert github.find_base().outputs["base"] == github.fork_point
    assert github.find_base({"base": "main"}).outputs["base"] == github.opened_at


@pytest.mark.parametrize(
    ("branch", "inputs", "said"),
    [
        ("merge", {"base": "mian"}, "The base, mian, is not in this checkout"),
        ("merge", {"token": ""}, "`fetch-depth: 0`"),
        ("merge", {"suite": "a\n::warning::b"}, "There is no folder a"),
        ("main", {}, "neither this pull request's head nor its merge commit"),
        ("main", {"base": "main~1"}, "neither this pull request's head nor its merge commit"),
        ("merge", {"base": "HEAD"}, "is the base itself"),
    ],
)
def test_no_sound_base_is_an_error_before_anything_is_installed(github, branch, inputs, said):
    github.check_out(branch)
    done = github.run({**inputs, "comment": "false"})
    assert (done.code, done.installed, github.comments, said in done.summary) == (2, [], [], True)
    assert done.commands == ["::error"]


@pytest.mark.parametrize(
    ("source", "variables", "said"),
    [
        ({"full_name": "them/app"}, {}, "gives it no secrets"),
        (None, {"GITHUB_EVENT_NAME": "pull_request_target"}, "could give your secrets"),
        ({"full_name": "us/app"}, {"GITHUB_ACTOR": "dependabot[bot]"}, "Dependabot"),
    ],
)
def test_an_outsider_neither_passes_nor_spends(github, server, source, variables, said):
    github.pull["head"]["repo"] = source
    done = github.run(**variables)
    assert (done.code, done.outputs["exit-code"], said in done.summary) == (4, "4", True)
    assert (done.installed, server.requests) == ([], [])


def test_only_its_own_comment_on_the_latest_commit_is_written_over(github):
    github.find_base()
    marked = github.comments.pop()["body"].partition("\n")[0] + "\nAll is well."
    for login in ["ann"] * 100 + [BOT]:
        github.add(login, marked)
    latest, github.head = github.head, "a newer commit"
    github.find_base()
    assert {each["body"] for each in github.comments} == {marked}
    github.head = latest
    github.find_base({"suite": "./"})
    github.find_base({"suite": "wording"})
    assert [each["id"] for each in github.comments if each["body"] != marked] == [101, 102]


@pytest.mark.parametrize(
    ("tiers", "package", "also"),
    [
        ("", f"@anthropic-ai/claude-code@{Claude.version}", " socat"),
        ("codex", f"@openai/codex@{ScriptingCodex.version}", ""),
        ("opencode", f"opencode-ai@{opencode.Driver.version}", " ripgrep"),
    ],
)
def test_the_suite_that_init_makes_gets_its_cli_and_the_sandbox(github, tiers, package, also):
    assert ladder("init", github.workspace / "evals").code == 0
    with (github.workspace / "evals/ladder.toml").open("a", encoding="utf-8") as config:
        config.write('\n[tiers.codex]\nagent = "codex"\n[tiers.opencode]\nagent = "opencode"\n')
    _, npm, *system = github.run({"suite": "evals", "tiers": tiers}, ["run"]).installed
    assert re.findall(r" (\S+@[\d.]+)", npm) == [package]
    assert system[1:] == [
        f"sudo apt-get install -y -qq bubblewrap{also}",
        "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
    ]
