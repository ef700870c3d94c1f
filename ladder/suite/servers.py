"""`[mcp.NAME]` tables, and the files in which each server's listing is recorded."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from attrs import asdict, evolve

from ladder.agents.mcp.settings import own_files, own_folders
from ladder.agents.streams import MOCK_SERVER
from ladder.core import layout
from ladder.core.errors import Invalid, Mistake
from ladder.core.fields import Json
from ladder.core.files import File, digest
from ladder.core.mcp import Listing, RealTool, Server, plain
from ladder.core.text import nearest
from ladder.suite.around import files_around
from ladder.suite.clone import Clone
from ladder.suite.own_code import wording_places
from ladder.suite.schema import ServerTable, WordingTable
from ladder.suite.source import Source
from ladder.suite.structure import structure
from ladder.workspace import disk

_NAME = re.compile(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")
_LONGEST = 40
"""Of a server's name, which is a part of each of its tools' names."""
_MANIFEST = ".claude-plugin/plugin.json"
_TAKEN = ("command", "args", "env", "url", "headers")


def read_servers(root: Path, tables: Mapping[str, ServerTable], toml: Source) -> list[Server]:
    """With no listings yet."""
    servers: dict[str, Server] = {}
    for name, table in tables.items():
        with toml.noting("mcp", name):
            server = _server(root, name, table)
            if servers.setdefault(plain(server.shown).lower(), server) is not server:
                raise Invalid("differs from another server's name only in case, _ or -; rename it")
    return list(servers.values())


def _server(root: Path, name: str, table: ServerTable) -> Server:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST or name == MOCK_SERVER:
        remedy = f"use at most {_LONGEST} letters and digits, with single _ or - between them"
        raise Invalid(f"is a part of its tools' names, so {remedy}, and not `{MOCK_SERVER}`")
    if sum(map(bool, (table.command, table.url, table.plugin))) != 1:
        raise Invalid("needs exactly one of `command`, `url` and `plugin`")
    shown = name
    if table.plugin:
        plugin, table = _of_plugin(root / Path(table.plugin).expanduser(), name, table)
        full = re.sub(r"[^A-Za-z0-9-]+", "_", f"plugin_{plugin}_{name}")
        shown = full if len(full) <= _LONGEST else name
    for key in ("args", "env", "workspace", "fixture") if table.url else ("headers",):
        if getattr(table, key):
            raise Invalid(
                f"is not for a server with a {'url' if table.url else 'command'}", at=[key]
            )
    if table.url and not table.url.startswith(("http://", "https://", "$")):
        raise Invalid("must start with http:// or https://", at=["url"])
    if table.fixture and not (root / layout.fixture_folder(table.fixture)).is_dir():
        raise Invalid(f"there is no such folder in {layout.FIXTURES}", table.fixture, ["fixture"])
    return Server(
        name,
        shown,
        command=_words(table),
        env=table.env,
        url=table.url or "",
        headers=table.headers,
        plugin=table.plugin or "",
        workspace=not table.url and table.workspace is not False,
        fixture=table.fixture or "",
        timeout=table.timeout,
        root=root,
    )


def _words(table: ServerTable) -> tuple[str, ...]:
    """Beside `args`, and in a plugin, a command is one program, whose path may hold a space."""
    if not isinstance(table.command, str):
        return (*table.command, *table.args)
    if table.args or table.plugin:
        return (table.command, *table.args)
    try:
        words = tuple(shlex.split(table.command))
    except ValueError:
        raise Invalid("has a quote that is not closed", at=["command"]) from None
    if not words and not table.url:
        raise Invalid("is empty; name a program", at=["command"])
    return words


def _of_plugin(folder: Path, name: str, table: ServerTable) -> tuple[str, ServerTable]:
    """The plugin's name, and the table filled in from the plugin's own server of this name."""
    if not folder.is_dir():
        raise Invalid("must be the plugin's folder, from the suite's", table.plugin, ["plugin"])
    manifest = _json(folder / _MANIFEST)
    declared: dict[str, Json] = {}
    more = manifest.get("mcpServers") or []
    for each in (".mcp.json", *(more if isinstance(more, list) else [more])):
        written = each if isinstance(each, dict) else _json(folder / str(each))
        inner = written.get("mcpServers")
        declared |= inner if isinstance(inner, dict) else written
    if not isinstance(entry := declared.get(name), dict):
        raise Invalid(f"the plugin has no server of this name; {nearest(name, declared)}")
    if entry.get("type") in ("sse", "ws") or not (entry.get("command") or entry.get("url")):
        raise Invalid("the plugin's server must have a command, or a URL for streamable HTTP")
    own = structure({key: entry[key] for key in _TAKEN if key in entry}, ServerTable)
    return str(manifest.get("name") or folder.resolve().name), evolve(
        table,
        command=own.command,
        url=own.url,
        args=own.args + table.args,
        env={**own.env, **table.env},
        headers={**own.headers, **table.headers},
    )


def _json(path: Path) -> dict[str, Json]:
    try:
        written = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise Invalid(f"the plugin's {path.name} is not valid JSON ({error})") from None
    return written if isinstance(written, dict) else {}


def with_listing(clone: Clone, server: Server, mistakes: list[Mistake]) -> Server:
    path = layout.listing_path(server.name)
    source, place = Source(path, mistakes), clone.root / path
    if not place.is_file():
        source.note(f"is missing; `ladder freeze` records the tools of [mcp.{server.name}] there")
        return server
    if not clone.among([place]):
        source.note("git ignores it, so a clone would lack the server's tools; add it to git")
    server = evolve(server, listing=read_listing(source, disk.read_file(place.resolve())))
    offered = Counter(plain(server.offered(tool.name)) for tool in server.listing.tools)
    for name in (name for name, count in offered.items() if count > 1):
        source.note(f"two tools would both reach a model as {name}; rename one in the server")
    return server


def read_listing(source: Source, file: File) -> Listing:
    try:
        return source.build(json.loads(file.data), Listing) or Listing()
    except ValueError as error:
        source.note(f"not valid JSON ({error}); `ladder freeze` writes it again")
        return Listing()


def listing_file(listing: Listing) -> bytes:
    text = json.dumps(asdict(listing), indent=2, ensure_ascii=False)
    return f"{text}\n".encode("utf-8", "replace")


def undescribed(listing: Listing) -> Listing:
    """With no wording: only the tools' names and the shapes of their arguments."""

    def bare(schema: Json) -> Json:
        if isinstance(schema, list):
            return list(map(bare, schema))
        if not isinstance(schema, Mapping):
            return schema
        # An argument may itself be called `description`.
        return {k: bare(v) for k, v in schema.items() if k != "description" or isinstance(v, dict)}

    return Listing("", tuple(RealTool(t.name, "", bare(t.parameters)) for t in listing.tools))


def source_files(
    clone: Clone, servers: Iterable[Server], table: WordingTable
) -> Iterator[tuple[str, File]]:
    """The code of the user's own servers. It holds the descriptions, so an edit shows at once."""
    for server in (evolve(each, root=clone.root) for each in servers):
        scripts = sorted(clone.among(own_files(server)))
        # A script may import anything. All of a plugin is wording already.
        if (scripts or own_folders(server)) and not (table.files or server.plugin):
            around = digest(
                files_around(clone.root, wording_places(clone.root, table), clone.include)
            )
            yield "files/the files around the suite", File(f"{around}\n".encode("ascii"))
        for path in scripts:
            name = Path(os.path.relpath(path, clone.root)).as_posix().replace("../", "_/")
            file = disk.read_file(path.resolve())
            if not file.binary and not any(map(disk.machine_made, name.split("/"))):
                yield f"files/{disk.portable(name)}", file
