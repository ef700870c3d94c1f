"""The `openai` and `anthropic` agents: a model behind an API, in the shared tool loop."""

import os
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Literal, TypeAlias

from attrs import Factory, field, frozen

from ladder.agents import tools
from ladder.agents.loop import tool_loop
from ladder.core.agent import Agent, Play, Task, Tier, Wording, Workspace
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import INERT, Json, Text
from ladder.core.transcript import Event, Unknown
from ladder.models import address, markup
from ladder.models.anthropic import AnthropicChat, room_to_think
from ladder.models.endpoint import Endpoint, Server
from ladder.models.openai import OpenAIChat
from ladder.models.responses import ResponsesChat, misfit
from ladder.workspace import sandbox

_Chat: TypeAlias = type[OpenAIChat | ResponsesChat | AnthropicChat]
_TOKEN = "ANTHROPIC_AUTH_TOKEN"
_USE_CHAT = 'set api = "chat" in the tier'


@cache
def _trusted(*variables: str | None) -> ssl.SSLContext:
    """Once for each setting, since a bundle is slow to load and a search opens its tier often."""
    import httpx2

    return httpx2.create_ssl_context()


def _overrides(sdk: ModuleType, client: Any, login: Mapping[str, str], alone: bool) -> Json:
    """The headers that make an SDK's client send this login in place of its own.

    Variables such as OPENAI_ORG_ID and ANTHROPIC_CUSTOM_HEADERS are meant for the provider, and
    may hold keys. So with `alone`, every header is dropped but those that a request needs.
    """
    needed = {
        **login,
        "accept": "application/json",
        "content-type": "application/json",
        "user-agent": client.user_agent,
    }
    own = [name for name in client.default_headers if name != "anthropic-version"]
    names = (*(own if alone else ()), "Authorization", *needed)
    return {name: needed.get(name.lower(), sdk.omit) for name in names}


@frozen
class _Api(Agent):
    model: Text
    base_url: str | None = None
    api_key_env: str | None = field(default=None, metadata=INERT)
    params: Mapping[str, Json] = Factory(dict)
    """More fields for each request, such as a limit on its tokens."""
    shell: bool = True
    """Offer `run_command`, where there is a sandbox."""

    own_tools = False
    offers_servers = True
    loads_skills_on_use = True
    sdk: ClassVar[str]
    client: ClassVar[str]
    provider: ClassVar[str]
    """The SDK's own address."""

    def __attrs_post_init__(self) -> None:
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise Invalid("must start with http:// or https://", at=["base_url"])
        if self.api_key_env and not self.api_key_env.isidentifier():
            raise Invalid("takes the name of a variable, not the key", at=["api_key_env"])
        if taken := {"model", "messages", "system", "tools", "stream", "n"} & set(self.params):
            raise Invalid("is set by ladder; remove it", at=["params", min(taken)])

    def _chat(self, tier: Tier) -> _Chat:
        """Raises `LadderError` if the tier's settings do not fit its API."""
        raise NotImplementedError

    def _key_header(self) -> str:
        """The header that takes the key, if it is not to be sent as a bearer token."""
        raise NotImplementedError

    def _own_scaffold(self) -> Json:
        """What ladder chooses for this tier's requests, where that was once otherwise."""
        raise NotImplementedError

    def _key_name(self) -> str | None:
        """The provider's own key goes to another server only when the tier names it."""
        return self.api_key_env or (None if self.base_url else f"{self.sdk.upper()}_API_KEY")

    def _key(self) -> str:
        return os.environ.get(self._key_name() or "", "").strip()

    def _url(self) -> str:
        return self.base_url or os.environ.get(f"{self.sdk.upper()}_BASE_URL", "")

    def _elsewhere(self) -> bool:
        return address.public(self._url()) not in ("", self.provider)

    def account(self) -> str:
        return f"the key in {self._key_name()}" if self._key() else ""

    def secrets(self) -> tuple[str, ...]:
        return (self._key(), *address.credentials(self._url()))

    def server(self) -> str:
        named = "" if self.base_url else address.public(self._url())
        return "" if named == self.provider else named

    def server_named(self) -> bool:
        return not self.base_url and bool(address.public(self._url()))

    def scaffold(self) -> Json:
        # The providers' own servers keep thinking and tool calls out of the text.
        shared = [tools.scaffold(), markup.REVISION] if self.base_url else tools.scaffold()
        return [shared, own] if (own := self._own_scaffold()) else shared

    def listing(self, wording: Wording) -> Json:
        return tools.listing(wording)

    def no_shell(self) -> str:
        return sandbox.missing() if self.shell else "the tier sets shell = false"

    def shell_withheld(self) -> bool:
        return self.shell and bool(sandbox.missing())

    def _explain(self, fault: Unknown) -> Unknown:
        """A param that is refused would be refused in every trial, so the tier stops."""
        if fault.cause == "rejected" and not re.search(r": (messages|tools)\.", str(fault)):
            for key in self.params:
                if re.search(rf"(: |[`'\"]){re.escape(key)}\b", str(fault)):
                    remedy = f"change or remove {key} in the tier's params"
                    return Unknown("setup", f"{remedy} ({fault})")
        return fault

    def _client(self, sdk: ModuleType) -> Any:
        try:
            trusted = _trusted(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
            http = sdk.DefaultAioHttpClient(follow_redirects=False, verify=trusted)
        except OSError as error:
            remedy = "SSL_CERT_FILE must name a PEM file"
            raise LadderError(f"cannot load the trusted certificates; {remedy} ({error})") from None
        key = self._key() or "none"
        return getattr(sdk, self.client)(
            api_key=key, base_url=self.base_url, max_retries=0, timeout=None, http_client=http
        )

    def _server(self, sdk: ModuleType, client: Any) -> Server:
        key, name = self._key(), self._key_name() or "that the tier sets api_key_env"
        header = self._key_header() if key else ""
        login = {header: key} if header else {"authorization": f"Bearer {client.api_key}"}
        alone = not key or bool(self.base_url and self._elsewhere())
        headers = _overrides(sdk, client, login, alone) if alone or header else {}
        return Server(self._url().strip() or self.provider, headers, self.sdk, name, self._explain)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        kind, name = self._chat(tier), self._key_name()
        if name and not self._key():
            raise LadderError(f"tier {tier.name} needs an API key: set the variable {name}")
        if "@" in self._url().partition("//")[2].partition("/")[0]:
            remedy = "take it out, and name the key's variable in api_key_env"
            raise LadderError(f"tier {tier.name} cannot send the login in its address; {remedy}")
        sdk = import_module(self.sdk)
        client = self._client(sdk)
        endpoint = Endpoint(sdk, client, tier, self._server(sdk, client))
        shell = not self.no_shell()

        def play(task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
            toolbox = tools.Toolbox(task, workspace, shell)
            params = {"model": self.model, **self.params}
            offered = list(toolbox.offered.values())
            chat = kind(endpoint, params, toolbox.system_prompt(), offered)
            return tool_loop(chat, toolbox, served=True)

        async with client:
            yield play


@frozen
class OpenAI(_Api):
    # It is hashed with the scaffold, so that to write out the default stales nothing.
    api: Literal["responses", "chat"] | None = field(default=None, metadata=INERT)
    """By default `responses`, or with a `base_url`, `chat`."""

    sdk = "openai"
    client = "AsyncOpenAI"
    provider = address.OPENAI

    def _responses(self) -> bool:
        # No variable has a say, or one tier's hash would differ from machine to machine.
        return self.api == "responses" if self.api else not self.base_url

    def _own_scaffold(self) -> Json:
        return "responses" if self._responses() else None

    def _chat(self, tier: Tier) -> _Chat:
        if not self._responses():
            return OpenAIChat
        # Not a mistake in the suite, which must still load for its old results to be read.
        if steps := misfit(self.params):
            problem = f"tier {tier.name} uses the Responses API, and its params do not fit"
            raise LadderError(f"{problem}: {steps}; or {_USE_CHAT}")
        return ResponsesChat

    def _key_header(self) -> str:
        # Azure takes its own keys so, and only an Entra ID token, which is a JWT, as a bearer's.
        azure = address.has_api_version(self._url()) and not self._key().startswith("eyJ")
        return "api-key" if azure else ""

    def _explain(self, fault: Unknown) -> Unknown:
        if fault.cause not in ("rejected", "setup"):
            return fault
        if not self._responses() and "v1/responses" in str(fault):
            return Unknown("setup", f'set api = "responses" in the tier ({fault})')
        if self._responses() and "not persisted" in str(fault):
            remedy = 'add include = ["reasoning.encrypted_content"] to the tier\'s params'
            return Unknown("setup", f"the server kept the model's reasoning back; {remedy}")
        explained = super()._explain(fault)
        if explained is fault and self._responses() and self._elsewhere():
            return Unknown(fault.cause, f"{fault}; if the server has no Responses API, {_USE_CHAT}")
        return explained


@frozen
class Anthropic(_Api):
    sdk = "anthropic"
    client = "AsyncAnthropic"
    provider = address.ANTHROPIC

    def _own_scaffold(self) -> Json:
        return None if "max_tokens" in self.params else room_to_think(self.model)

    def _chat(self, tier: Tier) -> _Chat:
        return AnthropicChat

    def _key_name(self) -> str | None:
        name = super()._key_name()
        unset = name and not self.api_key_env and not os.environ.get(name, "").strip()
        return _TOKEN if unset and os.environ.get(_TOKEN, "").strip() else name

    def _key_header(self) -> str:
        # Compatible servers expect this header, whichever the SDK sends to the provider.
        named = self.base_url and self._elsewhere() and self._key_name() != _TOKEN
        return "x-api-key" if named else ""
