"""The words that mailers, mail servers and people use, in some thirty languages.

Each list holds regular expressions, separated by "|" or a line break. A line that is indented
further continues the one above. All but `OPENERS` are matched against lower-cased text.
"""

import re
from textwrap import dedent


def any_of(listed: str) -> str:
    """A group that matches any one entry of the list."""
    return f"(?:{_joined(listed)})"


def words(listed: str) -> frozenset[str]:
    """The entries of a list that holds no patterns."""
    return frozenset(_joined(listed).split("|"))


def _joined(listed: str) -> str:
    return re.sub(r"\n +", "", dedent(listed).strip()).replace("\n", "|")
