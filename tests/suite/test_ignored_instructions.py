"""Many people keep CLAUDE.md and AGENTS.md out of git, and still test them."""

import pytest

import ladder
from tests.support.repositories import commit


@pytest.mark.parametrize(
    ("ignored", "read"), [("CLAUDE.md\nAGENTS.md", True), ("AGENTS.md", False)]
)
def test_an_ignored_import_is_read_only_for_instructions_that_are_ignored_too(suite, ignored, read):
    suite.write("../.gitignore", ignored)
    suite.write("../CLAUDE.md", "@AGENTS.md\n")
    suite.write("../AGENTS.md", "Be brief.\n")
    suite.configure(wording={"instructions": "../CLAUDE.md"})
    commit(suite.root.parent)
    assert ("Be brief." in ladder.load(suite.root).wording.instructions) == read
