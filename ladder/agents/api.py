"""The `openai` and `anthropic` agents: a model behind an API, in the shared tool loop."""

import os
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from attrs import Factory, field, frozen

from ladder.agents import tools
from ladder.agents.loop import tool_loop
from ladder.core.agent import Agent, Play, Task, Tier, Wording, Workspace
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import INERT, Json, Text
from ladder.core.transcript import Event
from ladder.models import address, markup
from ladder.models.anthropic import AnthropicChat
from ladder.models.endpoint import Endpoint
from ladder.models.openai import OpenAIChat
from ladder.workspace import sandbox


def _anonymous(sdk: ModuleType, client: Any, keyed: bool) -> Any:
    """A copy of an SDK's client that sends no header that it took from the environment.

    Variables such as OPENAI_ORG_ID and ANTHROPIC_CUSTOM_HEADERS are meant for the provider, and
    may hold keys. So every header is dropped but those that a request needs.
    """
    bearer = {"authorization": f"Bearer {client.api_key}"}
    needed = {
        **({"x-api-key": client.api_key} if keyed and sdk.__name__ == "anthropic" else bearer),
        "accept": "application/json",
        "content-type": "application/json",
        "user-agent": client.user_agent,
    }
    names = (name for name in (*client.default_headers, *needed) if name != "anthropic-version")
    headers = {name: needed.get(name.lower(), sdk.omit) for name in names}
    return client.with_options(default_headers=headers)


@frozen
class _Api(Agent):
    model: Text
    base_url: str | None = None
    api_key_env: str | None = field(default=None, metadata=INERT)
    params: Mapping[str, Json] = Factory(dict)
    """More fields for each request, such as `temperature`."""
    shell: bool = True
    """Offer `run_command`, where there is a sandbox."""

    own_tools = False
    loads_skills_on_use = True
    sdk: ClassVar[str]
    client: ClassVar[str]
    provider: ClassVar[str]
    """The SDK's own address."""
    chat: ClassVar[type[OpenAIChat] | type[AnthropicChat]]

    def __attrs_post_init__(self) -> None:
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise Invalid("must start with http:// or https://", at=["base_url"])
        if self.api_key_env and not self.api_key_env.isidentifier():
            raise Invalid("takes the name of a variable, not the key", at=["api_key_env"])
        if taken := {"model", "messages", "system", "tools", "stream", "n"} & set(self.params):
            raise Invalid("is set by ladder; remove it", at=["params", min(taken)])

    def _key_name(self) -> str | None:
        """The provider's own key goes to another server only when the tier names it."""
        return self.api_key_env or (None if self.base_url else f"{self.sdk.upper()}_API_KEY")

    def _key(self) -> str:
        return os.environ.get(self._key_name() or "", "").strip()

    def _url(self) -> str:
        return self.base_url or os.environ.get(f"{self.sdk.upper()}_BASE_URL", "")

    def secrets(self) -> tuple[str, ...]:
        return (self._key(), *address.credentials(self._url()))

    def server(self) -> str:
        named = "" if self.base_url else address.public(self._url())
        return "" if named == self.provider else named

    def server_named(self) -> bool:
        return not self.base_url and bool(address.public(self._url()))

    def scaffold(self) -> Json:
        # The providers' own servers keep thinking and tool calls out of the text.
        return [tools.scaffold(), markup.REVISION] if self.base_url else tools.scaffold()

    def listing(self, wording: Wording) -> Json:
        return tools.listing(wording)

    def no_shell(self) -> str:
        return sandbox.missing() if self.shell else "the tier sets shell = false"

    def shell_withheld(self) -> bool:
        return self.shell and bool(sandbox.missing())

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        name, key = self._key_name(), self._key()
        if name and not key:
            raise LadderError(f"tier {tier.name} needs an API key: set the variable {name}")
        if "@" in self._url().partition("//")[2].partition("/")[0]:
            remedy = "take it out, and name the key's variable in api_key_env"
            raise LadderError(f"tier {tier.name} cannot send the login in its address; {remedy}")
        sdk = import_module(self.sdk)
        client = getattr(sdk, self.client)(
            api_key=key or "none",
            base_url=self.base_url,
            max_retries=0,
            timeout=None,
            http_client=sdk.DefaultAioHttpClient(follow_redirects=False),
        )
        if name is None or address.public(self.base_url or self.provider) != self.provider:
            client = _anonymous(sdk, client, keyed=bool(name))
        endpoint = Endpoint(sdk, client, tier, name or "that the tier sets api_key_env")
        shell = not self.no_shell()

        def play(task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
            toolbox = tools.Toolbox(task, workspace, shell)
            params = {"model": self.model, **self.params}
            offered = list(toolbox.offered.values())
            chat = self.chat(endpoint, params, toolbox.system_prompt(), offered)
            return tool_loop(chat, toolbox, served=True)

        async with client:
            yield play


@frozen
class OpenAI(_Api):
    sdk = "openai"
    client = "AsyncOpenAI"
    provider = address.OPENAI
    chat = OpenAIChat


@frozen
class Anthropic(_Api):
    sdk = "anthropic"
    client = "AsyncAnthropic"
    provider = address.ANTHROPIC
    chat = AnthropicChat
