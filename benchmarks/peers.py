"""Install the peers under .tools/, and run the same work through each of them and `ladder`."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from attrs import frozen

from benchmarks import suites
from benchmarks.bench import REPOSITORY, Bench, Cost

PEERS = REPOSITORY / ".tools/peers"
_PYTHON_PEERS = {
    "inspect-ai": ("inspect-ai==0.3.299", "openai==3.77.0"),
    "pydantic-evals": ("pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0"),
}
_PROMPTFOO = "promptfoo@0.126.0"
_LEAST_NODE = [22, 22]
_LOOKUP = {
    "name": "lookup",
    "description": "Look up a record.",
    "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
}


def _node() -> str | None:
    """One that is new enough for promptfoo."""
    for node in filter(None, (shutil.which("node"), shutil.which(PEERS / "node/bin/node"))):
        version = subprocess.check_output([node, "--version"], encoding="utf-8")
        if list(map(int, re.findall(r"\d+", version))) >= _LEAST_NODE:
            return str(node)
    return None


def _install(folder: Path, pins: tuple[str, ...], *commands: list[object]) -> None:
    stamp = folder / "pinned"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != str(pins):
        for command in commands:
            subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
        stamp.write_text(str(pins), encoding="utf-8")


def install_python(name: str, pins: tuple[str, ...]) -> None:
    uv, folder = [sys.executable, "-m", "uv", "--quiet"], PEERS / name
    create = [*uv, "venv", "--clear", "--python", sys.executable, folder]
    fill = [*uv, "pip", "install", "--compile-bytecode", "--python", folder, *pins]
    _install(folder, pins, create, fill)


def install() -> None:
    if not _node():
        if not shutil.which("micromamba"):
            sys.exit("promptfoo needs Node 22.22 or later; put it, or micromamba, on PATH")
        create = ["micromamba", "create", "-qy", "-p", PEERS / "node", "-c", "conda-forge"]
        _install(PEERS / "node", (), [*create, "nodejs=24"])
    for name, pins in _PYTHON_PEERS.items():
        install_python(name, pins)
    folder = PEERS / "promptfoo"
    flags = ["--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    _install(folder, (_PROMPTFOO,), ["npm", "install", "--prefix", folder, *flags, _PROMPTFOO])


@frozen
class Work:
    bench: Bench
    pairs: int
    milliseconds: int = 0

    @property
    def trials(self) -> int:
        return self.pairs * 2 * suites.REPS

    @property
    def url(self) -> str:
        return self.bench.base_url("short", self.milliseconds)

    def cases(self) -> list[tuple[str, bool]]:
        pairs = map(suites.prompts, range(self.pairs))
        return [case for pair in pairs for case in zip(pair, (True, False), strict=True)]

    def on(self, harness: str) -> Cost:
        """Each harness exits 0 only if every trial passed."""
        if harness == "ladder":
            cost = self._on_ladder()
        else:
            cost = self._on_promptfoo() if harness == "promptfoo" else self._on_python(harness)
        # promptfoo does not send a tool's result back, so its positives take one request, not two.
        expected = self.trials * (1 if harness == "promptfoo" else 1.5)
        if cost.calls != expected:
            sys.exit(f"{harness} made {cost.calls} requests, not {expected:g}")
        return cost

    def _on_ladder(self) -> Cost:
        root = suites.new_suite(self.bench, self.url, self.pairs)
        self.bench.ladder(root, "freeze")
        return self.bench.ladder(root, "run")

    def _on_python(self, peer: str) -> Cost:
        folder = self.bench.new_folder()
        work = {"url": self.url, "instructions": suites.INSTRUCTIONS, "cases": self.cases()}
        work |= {"reps": suites.REPS, "at_once": suites.AT_ONCE}
        suites.write(folder / "work.json", json.dumps(work))
        script = "on_inspect.py" if peer == "inspect-ai" else "on_pydantic_evals.py"
        argv = [PEERS / peer / "bin/python", Path(__file__).parent / "work" / script]
        return self.bench.measure(
            argv, folder, {"MOCK_API_KEY": "dummy", "OPENAI_API_KEY": "dummy"}
        )

    def _on_promptfoo(self) -> Cost:
        folder = self.bench.new_folder()
        system = {"role": "system", "content": suites.INSTRUCTIONS}
        settings = {"apiBaseUrl": self.url, "tools": [{"type": "function", "function": _LOOKUP}]}
        config = {
            "prompts": [json.dumps([system, {"role": "user", "content": "{{prompt}}"}])],
            "providers": [{"id": "openai:chat:scripted", "config": settings}],
            "tests": [
                {
                    "vars": {"prompt": prompt},
                    "assert": [{"type": "not-" * (not positive) + "contains", "value": "lookup"}],
                }
                for prompt, positive in self.cases()
            ],
        }
        suites.write(folder / "promptfooconfig.json", json.dumps(config))
        argv = [_node(), PEERS / "promptfoo/node_modules/.bin/promptfoo", "eval"]
        argv += ["--repeat", suites.REPS, "--max-concurrency", suites.AT_ONCE]
        argv += ["--no-cache", "--no-table", "--no-progress-bar", "--no-share"]
        env = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
        env |= {"OPENAI_API_KEY": "dummy", "NODE_COMPILE_CACHE": str(self.bench.folder / "v8")}
        return self.bench.measure(argv, folder, env)
