"""A workspace as a git repository, as a user's would be."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress

from ladder.core.agent import Workspace
from ladder.core.files import Tree
from ladder.core.transcript import Unknown
from ladder.workspace import process, sandbox
from ladder.workspace.overlay import put_on_disk

# With that threshold the files go into one pack, and not each into a file of its own.
_FIRST_COMMIT = """
git init --quiet --template=
mkdir .git/hooks
git symbolic-ref HEAD refs/heads/main
printf '[user]\\nname = Developer\\nemail = developer@example.com\\n' >> .git/config
printf '[maintenance]\\nauto = false\\n[gc]\\nauto = 0\\n' >> .git/config
git -c core.bigFileThreshold=1 -c core.compression=0 add --all
git commit --quiet --allow-empty --message 'Initial commit'
"""
# With fixed dates, the commit's id, which some agents show to the model, is the same in each rep.
_BLIND = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_AUTHOR_DATE": "2025-01-01T12:00:00Z",
    "GIT_COMMITTER_DATE": "2025-01-01T12:00:00Z",
}
_EXCLUDE = ".git/info/exclude"


async def init(workspace: Workspace) -> None:
    """Commit what is there, unless it is a repository already. Call it before any agent starts."""
    folder = await put_on_disk(workspace)
    if os.path.lexists(folder / ".git"):
        return
    env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": os.devnull, **_BLIND}
    async with process.start(["/bin/sh", "-ec", _FIRST_COMMIT], folder, env) as child:
        if await child.status():
            raise Unknown("setup", f"git is needed to make the workspace: {child.complaint}")


async def deliver(workspace: Workspace, files: Tree) -> None:
    """Put wording in the repository, leaving the index and `git status` as they were."""
    await init(workspace)
    replaced = [path for path in files if path in workspace.base]
    workspace.deliver(files)
    ignore(workspace, files)
    for path in replaced:
        await sandbox.run(workspace, f"git update-index --skip-worktree -- {shlex.quote(path)}")


def ignore(workspace: Workspace, paths: Iterable[str]) -> None:
    ignored = b""
    with suppress(FileNotFoundError):
        ignored = workspace.read(_EXCLUDE)
    patterns = "".join("\n/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in paths)
    workspace.write(_EXCLUDE, ignored + patterns.encode("utf-8") + b"\n")
