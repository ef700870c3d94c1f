"""A Markdown text as pieces that can be removed: sections, or paragraphs and list items."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from attrs import evolve, frozen
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ladder.core.text import brief

OPENING = "(before the first heading)"
_LONGEST_TITLE = 60


@frozen
class Piece:
    part: str
    """The name of the text that it is in."""
    title: str
    heading: str
    """The nearest one above it, other than its own."""
    text: str
    lines: range
    above: tuple[range, ...]
    """The lines of the headings that it stands under. A heading stays while any such piece does."""
    file: str = ""
    """The file that it was imported from."""
    importer: "Piece | None" = None
    """The piece that imports that file, and so stays while this does."""


@frozen
class _Block:
    start: int
    depth: int = 0
    """Of a heading."""
    title: str = ""


def pieces(
    part: str, text: str, fine: bool, imports: Sequence[tuple[str, str]] = ()
) -> list[Piece]:
    """`text` ends in the texts of its `imports`, each of which has pieces of its own."""
    rest, imported = text, []
    for name, whole in reversed(imports):
        own = whole.replace("\r\n", "\n").strip()
        rest = rest.rstrip().removesuffix(own)
        imported.append((name, _of_one_file(part, "\n" * rest.count("\n") + own, fine)))
    found = _of_one_file(part, rest, fine)
    for name, theirs in reversed(imported):
        importer = next((each for each in found if name in each.text and not each.file), None)
        found += [evolve(each, file=name, importer=importer) for each in theirs]
    return found


def _of_one_file(part: str, text: str, fine: bool) -> list[Piece]:
    """A text with no heading has no sections, so it is always taken finely."""
    lines, blocks = text.removesuffix("\n").split("\n"), list(_blocks(text))
    if not fine and any(each.depth for each in blocks):
        return list(_pieces(part, lines, blocks, _sections(blocks)))
    return list(_pieces(part, lines, blocks, [(at, at + 1) for at in range(len(blocks))]))


def _blocks(text: str) -> Iterator[_Block]:
    """A `#` in a code fence is no heading, and a list item holds what is nested in it."""
    tree = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text))
    first = len(text) - len(text.lstrip("\n"))
    for number, node in enumerate(tree.children):
        for at, each in enumerate(node.children if node.type.endswith("_list") else [node]):
            assert each.map
            start = each.map[0] if number or at else first  # A link's definition is no block.
            if each.type == "heading":
                yield _Block(start, int(each.tag[1]), each.children[0].content)
            else:
                yield _Block(start)


def _sections(blocks: Sequence[_Block]) -> list[tuple[int, int]]:
    starts = [at for at, each in enumerate(blocks) if each.depth or not at]
    return list(pairwise([*starts, len(blocks)]))


def _pieces(
    part: str, lines: Sequence[str], blocks: Sequence[_Block], spans: Sequence[tuple[int, int]]
) -> Iterator[Piece]:
    blocks = [*blocks, _Block(len(lines), 1)]
    headings: list[tuple[_Block, range]] = []
    sectioned = any(end - first > 1 for first, end in spans)
    for first, end in spans:
        block, after = blocks[first], blocks[end]
        while block.depth and headings and headings[-1][0].depth >= block.depth:
            headings.pop()
        own = range(block.start, after.start)
        text = "\n".join(lines[own.start : own.stop]).strip()
        # A heading with nothing beneath it may be a rule by itself.
        only_a_label = block.depth and end == first + 1 and not 0 < after.depth <= block.depth
        if not only_a_label:
            title = block.title or (OPENING if sectioned and not block.depth else text)
            above = tuple(span for _, span in headings)
            heading = headings[-1][0].title if headings else ""
            yield Piece(part, brief(title, _LONGEST_TITLE), heading, text, own, above)
        if block.depth:
            headings.append((block, range(block.start, blocks[first + 1].start)))


def with_only(text: str, kept: Collection[Piece]) -> str:
    kept = [*kept, *(each.importer for each in kept if each.importer)]
    numbers = {n for each in kept for span in (each.lines, *each.above) for n in span}
    return "\n".join(line for n, line in enumerate(text.split("\n")) if n in numbers).strip()
