"""The `opencode` agent: one `opencode run` process for each message, with ladder's plugin in it."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from attrs import Factory, frozen

from ladder.agents import programs
from ladder.agents.coding import CliTrial
from ladder.agents.opencode import setup
from ladder.agents.opencode.login import Login, folder
from ladder.agents.opencode.session import Session
from ladder.agents.streaming import Confinement, StreamingCli
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.secrets import secrets_in
from ladder.models import address

_MODEL = "PROVIDER/MODEL, as `opencode models` lists them"


@frozen
class OpenCode(StreamingCli):
    config: Mapping[str, Json] = Factory(dict)
    """More for its opencode.json, such as a `provider`."""

    command = "opencode"
    package = "opencode-ai"
    login = re.compile("(?!)")  # Which variables it needs depends on the provider.
    # The last is where the instructions go if the fixture has none.
    instructions = (*setup.INSTRUCTIONS, setup.INSTRUCTIONS[0])
    guarded = (".opencode", ".claude", ".git/opencode")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.model and not re.fullmatch(r"[^/]+/.+", self.model):
            raise Invalid(f"must be {_MODEL}", at=["model"])
        if other := set(self.config) - set(setup.ALLOWED):
            only = " and ".join(setup.ALLOWED)
            raise Invalid(f"cannot be set; ladder takes only {only}", at=["config", min(other)])

    def _variables(self) -> dict[str, str]:
        return {**os.environ, **programs.expanded(self.env)}

    def _users_login(self) -> Login:
        return Login.find((self.model or "").partition("/")[0], self.config, self._variables())

    def home(self) -> Path:
        return folder("DATA", self._variables())

    def inherited(self) -> dict[str, str]:
        own = {
            name: os.environ[name] for name in self._users_login().variables if name in os.environ
        }
        return super().inherited() | own

    def secrets(self) -> tuple[str, ...]:
        login = self._users_login()
        written = str(login.options.get("apiKey", ""))
        keys = [login.own.get(name, "") for name in ("key", "access", "refresh")]
        keys.append(login.variables.get(written[5:-1], "") if written[:1] == "{" else written)
        return (*super().secrets(), *(each for key in keys for each in secrets_in({"KEY": key})))

    def account(self) -> str:
        return self._users_login().account()

    def saved_login(self) -> bool:
        return self._users_login().renews

    def _addresses(self) -> set[str]:
        """One that the tier itself gives is among its settings already."""
        login = Login.find(self._users_login().provider, {}, self._variables())
        url = str(login.options.get("baseURL", ""))
        url = re.sub(r"\{env:(\w+)\}", lambda found: login.variables.get(found[1], ""), url)
        return (super()._addresses() | {address.public(url)}) - {""}

    def scaffold(self) -> Json:
        return setup.scaffold()

    def check_set_up(self) -> None:
        # opencode's own default may be a free model at a provider that the user never chose.
        if not self.model:
            raise LadderError(f"an opencode tier needs a `model`: {_MODEL}")
        if not shutil.which("rg", path=self._variables().get("PATH")):
            remedy = "install it (apt install ripgrep, or brew install ripgrep)"
            raise LadderError(f"opencode needs ripgrep to load a skill or to search; {remedy}")
        login = self._users_login()
        # The user's own server, a cloud's ambient login and opencode's free models need no key.
        own = login.settings or login.variables or login.provider == "opencode"
        keyless = own and "apiKey" not in login.options
        if not (login.account() or keyless or secrets_in(programs.expanded(self.env))):
            remedy = "run `opencode auth login`, or give the tier's `env` the provider's key"
            raise LadderError(f"opencode has no login for {login.provider}; {remedy}")
        if login.renews and any(each.get("type") == "wellknown" for each in login.saved.values()):
            raise LadderError(
                f"{login.file} would bring an organisation's settings into each trial; "
                f"log in to {login.provider} with XDG_DATA_HOME set to another folder"
            )

    async def session(self, trial: CliTrial, confinement: Confinement) -> Session:
        env = setup.make_home(trial, confinement, self._users_login(), self.config)
        return Session(trial, self.model or "", env)
