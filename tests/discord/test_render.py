import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parlant_adapters.discord import DiscordChannel
from parlant_adapters.discord.rendering import byline, render


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("__bold__ _it_ ~~old~~ `a_b`", "**bold** *it* ~~old~~ `a_b`"),
        ("# One\n#### Four", "# One\n\n**Four**"),
        ("3. a\n   * b\n4. c", "3. a\n   - b\n4. c"),
        ("1. Run:\n   ```sh\n   ls\n   ```", "1. Run:\n```sh\nls\n```"),
        ("> a\n>> b", "> a\n> \n> b"),
        ("[Shop](https://a.example/x_y)", "[Shop](<https://a.example/x_y>)"),
        ("![Map](https://a.example/m.png)", "[Map](<https://a.example/m.png>)"),
        ("[https://a.example](https://b.example)", "https://a.example (<https://b.example>)"),
        ("https://a.example/x_y?z=~1 x_y", r"https://a.example/x_y?z=~1 x\_y"),
        ("<jo@a.example> [Jo](mailto:jo@a.example)", "jo@a.example Jo (jo@a.example)"),
        ("||spoiler|| <@12> <#3> 1 < 2", r"\|\|spoiler\|\| \<@12> \<#3> 1 < 2"),
        ("-# small\n\\# no\n1\\. no", "\\-# small\n\\# no\n1\\. no"),
        ("````\n```\n````", "```\n``\u200b`\n```"),
        ("|Item|n|\n|-|-|\n|**Lamps**|12|", "```\nItem   n\n-----  --\nLamps  12\n```"),
        ("|a|\n|-|\n|[b](https://c.example)|", f"```\na\n{'-' * 21}\nb (https://c.example)\n```"),
        ("https://a.example/__init__.py", "https://a.example/__init__.py"),
        ("https://a.example/_a_/b and 2*3*4", r"https://a.example/_a_/b and 2\*3\*4"),
        ("| 2*3*4 |\n|-|", "```\n2*3*4\n-----\n```"),
        ("[1]: https://a.example", r"\[1]: https://a.example"),
    ],
)
def test_markdown_is_put_in_discords_dialect(markdown, shown):
    assert render(markdown) == shown


units = ["word ", "😀", "_", "<@1>", "|a|b|\n|-|-|\n", "|x|\n", "```\n", "\n\n", "- ", "@here "]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(units), st.integers(1, 400)), max_size=3))
def test_every_part_fits_2000_characters_after_rendering_under_any_name(runs):
    text = "".join(unit * count for unit, count in runs)
    shown = [render(part) for part in DiscordChannel("token").split(text)]
    for part in shown:
        assert 0 < len((byline("*😀" * 50) + part).encode("utf-16-le")) // 2 <= 2000


def test_length_is_measured_after_escaping_and_in_utf16_units():
    shown = [render(part) for part in DiscordChannel("token").split("😀|" * 900)]
    assert "".join(shown) == "😀\\|" * 900
    assert len(shown) == 2
