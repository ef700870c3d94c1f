"""Git, with none of this machine's settings."""

import os
import subprocess

_SETTINGS = ("user.name=A", "user.email=a@example.com", "protocol.file.allow=always")


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], "HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    argv = ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
    return subprocess.run(argv, cwd=folder, env=env, check=True, capture_output=True).stdout


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Work")
