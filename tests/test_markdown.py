import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parlant_core.markdown import escape, parse, split

quick = settings(max_examples=60, deadline=None)
words = st.text("abcdé日", min_size=1, max_size=12)
spans = st.tuples(st.sampled_from(["{}", "{}.", "**{} x**", "`{} y`", "[{} z](u)"]), words)
lines = st.lists(spans.map(lambda pair: pair[0].format(pair[1])), min_size=1, max_size=12).map(
    " ".join
)
paragraphs = st.lists(lines, min_size=1, max_size=3).map("\n".join)
documents = st.lists(
    paragraphs | paragraphs.map("```\n{}\n```".format), min_size=1, max_size=5
).map("\n\n".join)
noise = st.lists(
    st.sampled_from([*"ab1 \n\t*_`~[]()<>#-+=|\\&;.:!", "```", "\n\n", "    ", "&amp;", "1. "]),
    max_size=80,
).map("".join)


def within(limit):
    return lambda part: len(part) <= limit


def nodes(text, kind):
    return [node for node in parse(text).walk() if node.type == kind]


def letters(text):
    return re.sub(r"[\W\d_]", "", text)


def test_importing_the_module_does_not_load_the_parser():
    code = "import sys, parlant_core.markdown; sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_tables_and_strikethrough_are_parsed_and_html_is_text():
    text = "~~old~~ <b>x</b>\n\n| a |\n|---|\n| 1 |"
    assert nodes(text, "s") and nodes(text, "table")
    assert " <b>x</b>" in [node.content for node in nodes(text, "text")]


@pytest.mark.parametrize(
    "text", ["2*3*4", "https://a.example/__init__.py", "See https://a.example/_a_/~~b~~/*c*"]
)
def test_markers_in_a_formula_or_a_bare_url_are_text(text):
    assert [node.content for node in nodes(text, "text")] == [text]
    assert [node.content for node in nodes(f"**{text} x**", "strong")[0].children] == [f"{text} x"]


def test_absurdly_nested_emphasis_keeps_its_text():
    assert "deep" in [node.content for node in nodes("*" * 4000 + "deep" + "*" * 4000, "text")]


@quick
@given(noise)
def test_escaped_text_renders_as_itself(text):
    blocks = parse(escape(text)).children
    assert {block.type for block in blocks} <= {"paragraph"}
    leaves = [leaf for block in blocks for leaf in block.children[0].children]
    assert {leaf.type for leaf in leaves} <= {"text", "softbreak"}
    assert "".join(leaf.content for leaf in leaves) == text.replace("\n", "")


def test_escaping_leaves_ordinary_text_readable():
    text = "Order #7 (a-b) for jo_ann@example.com: 3.5 kg & more!"
    assert escape(text) == text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (" \n", []),
        ("Short.", ["Short."]),
        ("One.\n\nTwo.\nThree four five", ["One.", "Two.\nThree four five"]),
        ("One\nTwo. Three four five", ["One", "Two. Three four five"]),
        ("One two. Three four five", ["One two.", "Three four five"]),
        ("one two three four fives", ["one two three four", "fives"]),
        ("x" * 25, ["x" * 20, "x" * 5]),
        ("see the [big red box](u)", ["see the", "[big red box](u)"]),
        ("then run `git add -p .` ok", ["then run", "`git add -p .` ok"]),
        ("this is **very very bad**", ["this is", "**very very bad**"]),
        ("one two three fours # five", ["one two three", "fours # five"]),
        (
            "今日は晴れです。明日は雨が降るでしょうと言われた。",
            ["今日は晴れです。", "明日は雨が降るでしょうと言われた。"],
        ),
    ],
)
def test_text_breaks_at_the_largest_boundary_that_fits(text, parts):
    assert split(text, within(20)) == parts


@pytest.mark.parametrize("grapheme", ["👨‍👩‍👧", "🇫🇷", "e\u0301", "👍🏽", "각"])
def test_graphemes_stay_whole(grapheme):
    parts = split(grapheme * 20, within(11))
    assert "".join(parts) == grapheme * 20
    assert all(not part.replace(grapheme, "") for part in parts)


@pytest.mark.parametrize(
    ("lead", "margin"), [("", ""), ("> ", "> "), ("1. ", "   "), ("- a\n  - b\n\n    ", "    ")]
)
def test_a_code_block_is_closed_and_reopened_with_its_language(lead, margin):
    code = [f"  line({number})" for number in range(30)]
    text = lead + f"\n{margin}".join(["````py", *code, "````"]) + "\n\nAfter."
    parts = split(text, within(90))
    fences = [fence for part in parts for fence in nodes(part, "fence")]
    assert {fence.info for fence in fences} == {"py"}
    assert "".join(fence.content for fence in fences).splitlines() == code
    assert all(part.count("````") in (0, 2) for part in parts)


def test_a_cut_table_repeats_its_header():
    text = "| n |\n|---|\n" + "".join(f"| {number} |\n" for number in range(20))
    parts = split(text, within(50))
    assert all(len(nodes(part, "th")) == 1 for part in parts)
    assert sum(len(nodes(part, "td")) for part in parts) == 20


def test_the_rest_of_a_nested_list_does_not_become_code():
    parts = split("1. top\n" + "    - item\n" * 12, within(50))
    assert sum(len(nodes(part, "list_item")) for part in parts) == 13


def test_a_link_definition_apart_from_its_link_stays_visible():
    last = split("See [the terms][1] first.\n\n[1]: https://a.example", within(30))[-1]
    assert "https://a.example" in nodes(last, "text")[0].content


def test_a_limit_that_nothing_fits_is_an_error():
    with pytest.raises(ValueError, match="single character"):
        split("abc", within(0))


@quick
@given(noise | st.text(max_size=80), st.integers(1, 40))
def test_any_text_ends_up_in_parts_that_fit_with_nothing_lost(text, limit):
    parts = split(text, within(limit))
    assert all(part.strip() and len(part) <= limit for part in parts)
    kept = iter("".join(parts))
    assert all(letter in kept for letter in letters(text))


@quick
@given(documents, st.integers(40, 200))
def test_words_spans_and_code_survive_exactly_once(text, limit):
    parts = split(text, within(limit))
    assert re.findall(r"\w+", " ".join(parts)) == re.findall(r"\w+", text)
    for kind in ("strong", "link", "code_inline"):
        assert sum(len(nodes(part, kind)) for part in parts) == len(nodes(text, kind))
    code = [fence.content for part in parts for fence in nodes(part, "fence")]
    assert "".join(code).split() == "".join(f.content for f in nodes(text, "fence")).split()


@quick
@given(documents, st.integers(40, 200), st.floats(0, 1))
def test_earlier_parts_stay_as_a_streamed_text_grows(text, limit, share):
    settled = split(text[: int(len(text) * share)], within(limit))[:-1]
    assert split(text, within(limit))[: len(settled)] == settled


@pytest.mark.parametrize("unit", ["word ", "x", "a\n\n", "```\n", "[", "*a ", "e\u0301"])
def test_the_text_examined_grows_in_step_with_the_input(unit):
    def examined(count):
        sizes = []
        split(unit * count, lambda part: sizes.append(len(part)) or len(part) <= 200)
        return sum(sizes)

    assert examined(8000) < 6 * examined(2000)
