import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.files import yaml

text = st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(
    ["no", "1e3", "null", "007", "~"]
)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=8,
)


@given(data)
def test_what_is_dumped_reads_back_the_same(value):
    assert yaml.typed(yaml.parse(yaml.dump({"key": value})).value) == {"key": value}


@given(st.text("ab:-[]{}&*!|>'\"#\n ?<,%\t"))
def test_any_text_is_read_or_refused_with_a_reason(text):
    try:
        document = yaml.parse(text)
    except yaml.YamlError as error:
        assert str(error)
    else:
        assert document.value is None or document.line(()) >= 1


def test_aliases_and_merges_work():
    value = yaml.parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}").value
    assert yaml.typed(value["b"]) == {"x": 1, "y": 3}


def test_a_duplicate_key_names_both_lines():
    with pytest.raises(yaml.YamlError, match="also on line 1") as caught:
        yaml.parse("a: 1\nb: 2\na: 3")
    assert caught.value.line == 3
