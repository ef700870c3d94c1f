import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.actions.calls import CallContext, actions_of
from ladder.checks.actions import ReadCheck, WriteCheck
from ladder.checks.patterns import could_match
from ladder.core.transcript import Action

FILES = {
    "docs/adr/0001-a.md",
    "docs/adr/0002 b.md",
    "docs/guide.md",
    "src/docs/adr/x.md",
    "main.py",
}
SITE = CallContext("/ws", paths=lambda: FILES)


def does(check, command):
    actions = actions_of("Bash", {"command": command}, SITE, False)
    if any(not each.unsure and not each.missed and check.accepts(each) for each in actions):
        return True
    unsure = (each.target for each in actions if each.unsure and each.kind == check.kind)
    return None if any(could_match(check.glob, target) for target in unsure) else False


@pytest.mark.parametrize(
    "command",
    [
        "cat docs/adr/0001-a.md",
        "cat /ws/docs/adr/0001-a.md",
        'cat "$PWD/docs/adr/0002 b.md"',
        "cat docs/adr/0002\\ b.md",
        "ls&&head -n 5 ./docs/adr/*.md",
        "cd docs && cd adr; sed -n 1,20p 0001-a.md",
        "grep -rn -A 3 queue docs/adr",
        "rg -e queue docs/adr/ | head",
        "cd docs/adr && rg queue",
        "bash -lc 'cat docs/adr/000{1,3}-a.md'",
        'for f in docs/adr/*; do echo "== $f"; cat "$f"; done',
        "find docs/adr -name '*.md' -exec cat {} +",
        "find docs/adr -type f | sort | xargs -n 1 cat",
        "cat $(ls docs/adr/*.md)",
        "wc -l < docs/adr/0001-a.md",
        "git show HEAD:docs/adr/0001-a.md",
        "rg --files docs/adr | xargs cat",
        "git ls-files docs/adr | xargs head",
        "grep -rl queue docs/adr | xargs cat",
        'find docs/adr -type f | while read -r f; do cat "$f"; done',
        "for f in $(ls docs/adr); do cat docs/adr/$f; done",
        "cd docs/adr && ls | xargs cat",
        'cat "$(pwd)/docs/adr/0001-a.md"',
        "ls; cat 2>/dev/null docs/adr/0001-a.md",
        "find . -path './docs/adr/*' -exec cat {} +",
        "cat docs/adr/0001-a.md || echo absent",
        "ls docs/adr | xargs -I{} cat docs/adr/{}",
        "find docs/adr -type f | xargs -I % sh -c 'echo %; cat %'",
        "find docs \\( -name '*.rst' -o -name '*.md' \\) -exec cat {} +",
        "find docs/adr -maxdepth 1 -name '*.md' -exec head {} \\;",
        "cd src && cd - && cat docs/adr/0001-a.md",
        "pushd src; popd; git -C . show HEAD:docs/adr/0001-a.md",
        "timeout 5 env A=b /bin/cat docs/../docs/adr/0001-a.md 2>/dev/null",
    ],
)
def test_a_reader_aimed_at_matching_paths_is_a_read(command):
    assert does(ReadCheck("docs/adr/*.md"), command)


@pytest.mark.parametrize(
    "command",
    [
        "ls docs/adr/*.md",
        "find docs/adr -name '*.md'",
        "grep -rn queue .",
        "rg queue",
        "grep -r queue docs",
        "grep -rl queue docs/adr",
        "find . -name '*.md' | xargs grep queue",
        "grep docs/adr/0001-a.md main.py",
        "echo cat docs/adr/0001-a.md",
        "cat > notes.txt <<EOF\ncat docs/adr/0001-a.md\nEOF",
        "cat main.py  # cat docs/adr/0001-a.md",
        "(cd docs/adr); cat 0001-a.md",
        "cat src/docs/adr/x.md /other/docs/adr/0001-a.md",
        "cat docs/adr/0009-absent.md",
        "ls docs/adr && git ls-files src | xargs grep queue",
        "find . -type f -not -path './docs/adr/*' | xargs grep queue",
        'cat "$HOME/notes" "src/$name"',
        "cat main.py || cat docs/guide.md",
        "find docs -maxdepth 1 -name '*.md' | xargs cat",
        "find src -newer main.py | grep -v test | xargs cat",
        "git commit -m 'see docs/adr/0001-a.md'",
    ],
)
def test_a_listing_a_wide_search_or_a_mention_is_no_read(command):
    assert does(ReadCheck("docs/adr/*.md"), command) is False


@pytest.mark.parametrize(
    "command",
    [
        'cat "$1"',
        "cat docs/$(pick)",
        "pick | xargs cat",
        "find docs -name '*.md' -not -path '*/adr/*' | xargs cat",
        "git ls-files | grep adr | xargs cat",
        "find docs -type f | grep -v adr | xargs cat",
        "find . -iname '*0001*' -exec cat {} +",
        "find . -path '*adr*' | xargs cat",
        "cat main.py || cat docs/adr/0001-a.md",
    ],
)
def test_a_read_that_only_running_it_would_show_is_neither(command):
    assert does(ReadCheck("docs/adr/*.md"), command) is None


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> main.py",
        "sed -i 's/a/b/' main.py",
        "cat <<E > main.py\nx\nE",
        "echo | tee main.py",
        "rm main.py",
    ],
)
def test_a_redirect_or_an_editor_is_a_write(command):
    assert does(WriteCheck("main.py"), command)
    assert not does(ReadCheck("main.py"), command)


@given(
    st.lists(
        st.sampled_from(
            [
                *"'\"$(){}<>|&;\\\n *`",
                "cat",
                "find",
                "-name",
                "-exec",
                "cd",
                "sh",
                "-c",
                "x",
                " xargs ",
                " -I ",
                " -path ",
            ]
        ),
        min_size=1,
    )
)
def test_any_command_gives_at_least_its_own_run(pieces):
    command = "".join(pieces)
    assert Action("run", command) in actions_of("Bash", {"command": command}, SITE, False)
