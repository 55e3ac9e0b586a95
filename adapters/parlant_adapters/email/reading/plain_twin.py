"""When a mail's plain part may stand in for its HTML."""

import re

_NUMBER = re.compile(r"\d+")


def says_the_same(plain: str, visible: str) -> bool:
    """Whether only the spacing differs, and no two numbers have run together in it.

    The plain part then hides nothing, and has the indents and columns that rendering flattens.
    """
    return "".join(plain.split()) == "".join(visible.split()) and (
        _NUMBER.findall(plain) == _NUMBER.findall(visible)
    )
