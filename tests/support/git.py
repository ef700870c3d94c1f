"""A suite as a git repository, with none of this machine's git settings."""

import os
import subprocess

_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


class Repository:
    """Starts on `main`, with all that the folder holds committed."""

    def __init__(self, root):
        self.root = root
        (root / ".gitattributes").write_text(
            "ladder.lock merge=union\nladder.history merge=union\n", encoding="utf-8"
        )
        self("init", "--initial-branch=main")
        self.commit()

    def __call__(self, *args, check=True):
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=_ENV, capture_output=True, encoding="utf-8"
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(self):
        self("add", "--all")
        self("commit", "--allow-empty", "--message=Work")
