"""From a model's name to a GGUF file on this machine, downloaded and converted once."""

import hashlib
import re
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from os.path import expanduser
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs
from attrs import frozen
from filelock import FileLock

from ladder.core.errors import LadderError
from ladder.core.text import nearest

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>.+))?")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_USUAL = ("Q4_K_M", "Q8_0")
_HUB_SECONDS = 30
_USE_GGUF = "name a repository of GGUF files; most models have one that ends in -GGUF"


@frozen
class Weights:
    path: Path
    name: str
    """Ends in a hash of the content, so that new weights under an old name are a new model."""


def find(model: str, root: Path) -> Weights:
    """`model` is a path from `root`, or `OWNER/REPOSITORY[:FILE or QUANTISATION]` on the hub."""
    if not all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub"))):
        raise LadderError(
            "the local agent needs an extra; in ladder's clone, pip install '.[local]'"
        )
    path, hub = root / expanduser(model), _HUB_NAME.fullmatch(model)  # noqa: PTH111
    try:
        if path.is_file():
            return _identified(path, path.stem)
        # A mistyped path must not be sent to the hub as a name.
        if not hub or path.exists() or hub["repository"].lower().endswith(".gguf"):
            forms = "a GGUF file's path, or a hub name such as OWNER/REPOSITORY:Q4_K_M"
            raise LadderError(f"there is no file {path}; `model` takes {forms}")
        return _identified(_cached(model, hub["repository"], hub["choice"]), model)
    except OSError as error:
        raise LadderError(f"cannot get the model {model}: {error}") from None


def _identified(path: Path, label: str) -> Weights:
    content = hashlib.sha256()
    for part in _parts(path.name, [each.name for each in path.parent.iterdir()]):
        with path.with_name(part).open("rb") as file:
            hashlib.file_digest(file, lambda: content)
    return Weights(path, f"{label}@{content.hexdigest()[:12]}")


def _parts(name: str, files: Sequence[str]) -> list[str]:
    """Large models are split into files that differ only by a number."""
    if not _PART.search(name):
        return [name]
    whole = _PART.sub("", name)
    return sorted(each for each in files if _PART.search(each) and _PART.sub("", each) == whole)


def _cached(model: str, repository: str, choice: str | None) -> Path:
    folder = platformdirs.user_cache_path("ladder") / "models" / quote(model, safe="")
    if not any(folder.rglob("*.gguf")):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            # Another process may have fetched it while this one waited.
            if not any(folder.rglob("*.gguf")):
                _fetch(repository, choice, folder)
    return min(folder.rglob("*.gguf"))


def _fetch(repository: str, choice: str | None, folder: Path) -> None:
    """Download into a second folder and rename it, so that an interruption leaves no half model."""
    staging = Path(f"{folder}.partial")
    for leftover in (staging, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        hub = _Repository.open(repository)
        if choice or any(name.endswith(".gguf") for name in hub.files):
            hub.download(_choose(hub.files, choice), staging / "result")
        else:
            _convert(hub, staging / "source", staging / "result")
        (staging / "result").rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _convert(hub: "_Repository", source: Path, result: Path) -> None:
    import gguf

    from ladder.models import convert

    refusal = LadderError(f"ladder cannot convert {hub.name}; {_USE_GGUF}")
    shards = [name for name in hub.files if re.fullmatch(r"model[^/]*\.safetensors", name)]
    if not shards or not set(convert.DESCRIPTION) <= set(hub.files):
        raise refusal
    hub.download(convert.DESCRIPTION, source)
    try:
        if not convert.convertible(source):
            raise refusal
        hub.download(shards, source)
        result.mkdir()
        convert.convert(source, result / "model.gguf")
    except (ValueError, LookupError, TypeError, gguf.QuantError) as error:
        raise refusal from error


def _choose(files: Sequence[str], choice: str | None) -> list[str]:
    """The one model among a repository's files that a file name or a quantisation means."""
    models = [name for name in files if name.endswith(".gguf") and "mmproj" not in name.lower()]
    if not models:
        raise LadderError(f"the repository has no GGUF file to choose; {_USE_GGUF}")
    # Some repositories hold a model both split and whole; the whole one sorts last, and is kept.
    by_name = {_PART.sub("", name): name for name in sorted(models)}
    if choice in models or (not choice and len(by_name) == 1):
        return _parts(choice or max(models), models)
    for wanted in [choice] if choice else _USUAL:
        ending = re.compile(rf"(^|[-._/]){re.escape(wanted)}(\.gguf)?$", re.IGNORECASE)
        if len(found := [name for whole, name in by_name.items() if ending.search(whole)]) == 1:
            return _parts(found[0], models)
    raise LadderError(f"name one GGUF file after a colon in `model`; {nearest(choice, by_name)}")


@frozen
class _Repository:
    name: str
    revision: str | None
    files: Sequence[str]

    @classmethod
    def open(cls, name: str) -> "_Repository":
        import huggingface_hub

        try:
            info = huggingface_hub.model_info(name, timeout=_HUB_SECONDS)
        except Exception as error:
            raise _hub_fault(name, error) from None
        return cls(name, info.sha, [each.rfilename for each in info.siblings or ()])

    def download(self, files: Sequence[str], folder: Path) -> None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import tqdm

        for file in files:
            # The bar is drawn only on a terminal, so this line keeps a log from looking hung.
            if not (small := file.endswith(".json")):
                print(f"Downloading {self.name}/{file}, once.", file=sys.stderr)
            bar: Any = partial(tqdm, disable=True) if small else None
            try:
                hf_hub_download(
                    self.name, file, revision=self.revision, local_dir=folder, tqdm_class=bar
                )
            except Exception as error:
                raise _hub_fault(self.name, error) from None


class Unreachable(LadderError):
    """The hub did not serve the model."""


def _hub_fault(repository: str, error: Exception) -> Unreachable:
    """The hub's client raises the errors of whichever HTTP library its release uses."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        remedy = "check the name, and set HF_TOKEN if the model is private or gated"
        return Unreachable(f"the hub does not offer {repository} (HTTP {status}); {remedy}")
    why = str(error).strip().partition("\n")[0] or type(error).__name__
    remedy = "check the connection and the free disk space, or set `model` to a GGUF file's path"
    return Unreachable(f"cannot download {repository} from the Hugging Face hub ({why}); {remedy}")
