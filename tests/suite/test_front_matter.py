"""Front matter whose description Claude Code 2.1.358 was seen to drop is a mistake."""

import pytest

from ladder.core.files import File
from ladder.suite.wording import from_files


def loaded(text):
    mistakes = []
    skills = from_files({"skills/s/SKILL.md": File(text.encode())}, mistakes).skills
    return [each.description for each in skills], len(mistakes)


@pytest.mark.parametrize(
    "top",
    [
        "---\ndescription: Use when: asked\n  and more",
        "---\ndescription: Use `git`\n  and more\nargument-hint: [a] [b]",
        "---\ndescription: Use it\nargument-hint: [a] [b]\n  more",
        "\n---\ndescription: Use it",
    ],
)
def test_a_description_that_would_never_be_sent_is_refused(top):
    assert loaded(f"{top}\n---\nBody") == ([], 1)


def test_a_comment_beneath_a_loose_description_is_no_part_of_it():
    assert loaded("---\ndescription: It's for: tags \n  # why\n---\nBody") == (
        ["It's for: tags"],
        0,
    )
