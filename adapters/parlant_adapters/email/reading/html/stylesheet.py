"""The CSS declarations that apply to each element, for the properties that can hide text."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from parlant_adapters.email.reading.html.budget import HtmlBudget

Declarations = dict[str, str]

_PROPERTY = re.compile(
    r"display|visibility|content-visibility|opacity|color|-webkit-text-fill-color|font(?:-size)?"
    r"|background(?:-color|-image)?|overflow(?:-[xy])?|(?:max-)?(?:height|width)|position|left"
    r"|right|top|text-indent|margin(?:-left|-top)?|clip(?:-path)?|transform|mso-hide|white-space"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:0{0,4}([2-7][0-9a-f])\s?|([g-z]))")
_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
# Mail is read as on a desktop screen in light mode.
_DESKTOP_MEDIA = re.compile(
    r"@supports|@layer|@media(?!.*(?:print|max-(?:device-)?width|dark|\bnot\b|speech))", re.DOTALL
)
_COMPOUND = re.compile(r"\s*+([>+~]?)\s*+((?:[^\s>+~\[]|\[[^\]]*+\])++)")
# The parser's own matching of these, and of combinators, can take more than linear time.
_COSTLY = re.compile(r":has|:nth-|-of-type|\([^)\[]*[\s>+~]")
_NAME = re.compile(r"[.#]([\w-]+)")
_MAX_SELECTOR_CHARS = 300
_MAX_VALUE_CHARS = 200
# Reading a selector or a declaration costs about as much as trying one on this many elements.
_STEPS_TO_READ = 20


class Styles:
    def __init__(self, tree: LexborHTMLParser, tag_count: int, budget: HtmlBudget) -> None:
        self._tree = tree
        self._tag_count = tag_count
        self._budget = budget
        self._inline: dict[str, Declarations] = {}
        self._from_sheets: defaultdict[int, Declarations] = defaultdict(dict)
        rules = [
            rule
            for sheet in tree.css("style")
            if _DESKTOP_MEDIA.match(f"@media {sheet.attributes.get('media')}".lower())
            for rule in self._rules(sheet.text())
        ]
        if rules:
            self._apply(rules)

    def of(self, element: LexborNode, inline: str | None) -> Declarations:
        """The winning value of each property, given the element's style attribute."""
        declared = dict(self._from_sheets.get(element.mem_id, ()))
        if inline:
            if inline not in self._inline:
                self._inline[inline] = self._declarations(_COMMENT.sub("", inline))
            _override(declared, self._inline[inline])
        return {name: value.partition("!")[0].rstrip() for name, value in declared.items()}

    def _apply(self, rules: list[tuple[str, Declarations]]) -> None:
        names_in_use = {
            name
            for element in self._tree.css("[class], [id]")
            for attribute in ("class", "id")
            for name in (element.attributes.get(attribute) or "").lower().split()
        }
        for selector, declarations in sorted(rules, key=lambda rule: _specificity(rule[0])):
            is_simple = "(" not in selector and "[" not in selector and "\\" not in selector
            if is_simple and not names_in_use.issuperset(_NAME.findall(selector.lower())):
                continue
            matching = self._matching(selector)
            self._budget.spend_on_styles(len(matching) * len(declarations))
            for element_id in matching:
                _override(self._from_sheets[element_id], declarations)

    def _rules(self, css: str) -> Iterator[tuple[str, Declarations]]:
        self._budget.spend_on_styles(_STEPS_TO_READ * sum(map(css.count, "{},")))
        blocks = [("", True)]
        for text, brace in _PIECE.findall(_COMMENT.sub("", css)):
            prelude, applies = blocks[-1]
            if brace == "{":
                prelude = text.rpartition(";")[2].strip()
                shown = not prelude.startswith("@") or _DESKTOP_MEDIA.match(prelude.lower())
                blocks.append((prelude, applies and bool(shown)))
            elif len(blocks) > 1:
                blocks.pop()
                if applies and (declarations := self._declarations(text)):
                    for selector in prelude.split(","):
                        if len(selector) <= _MAX_SELECTOR_CHARS and not _COSTLY.search(selector):
                            yield selector.strip(), declarations

    def _declarations(self, css: str) -> Declarations:
        self._budget.spend_on_styles(css.count(";") + css.count("\\"))
        css = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), css.lower())
        found: Declarations = {}
        for declaration in css.split(";"):
            name, _, value = declaration.partition(":")
            if _PROPERTY.fullmatch(name := name.strip()) and (value := value.strip()):
                _override(found, {name: value[:_MAX_VALUE_CHARS]})
        return found

    def _matching(self, selector: str) -> set[int]:
        matched: set[int] | None = None
        for combinator, compound in _COMPOUND.findall(selector):
            self._budget.spend_on_styles(self._tag_count + _STEPS_TO_READ)
            try:
                candidates = self._tree.css(compound)
            except SelectolaxError:
                return set()
            if matched is not None:
                candidates = _related(candidates, combinator, matched)
            matched = {element.mem_id for element in candidates}
        return matched or set()


def _related(candidates: list[LexborNode], combinator: str, earlier: set[int]) -> list[LexborNode]:
    """The candidates whose ancestor or previous sibling, as the combinator says, is `earlier`."""
    step = _previous_element if combinator in ("+", "~") else _parent
    if combinator in (">", "+"):
        return [node for node in candidates if (near := step(node)) and near.mem_id in earlier]
    leads_there = dict.fromkeys(earlier, True)
    related = []
    for candidate in candidates:
        path, node = [], step(candidate)
        while node is not None and node.mem_id not in leads_there:
            path.append(node.mem_id)
            node = step(node)
        arrived = node is not None and leads_there[node.mem_id]
        leads_there.update(dict.fromkeys(path, arrived))
        if arrived:
            related.append(candidate)
    return related


def _parent(node: LexborNode) -> LexborNode | None:
    return node.parent


def _previous_element(node: LexborNode) -> LexborNode | None:
    previous = node.prev
    while previous is not None and not previous.is_element_node:
        previous = previous.prev
    return previous


def _specificity(selector: str) -> tuple[int, int, int]:
    tags = sum(compound[0].isalpha() for _, compound in _COMPOUND.findall(selector))
    return selector.count("#"), sum(map(selector.count, ".[:")), tags


def _override(declared: Declarations, later: Declarations) -> None:
    for name, value in later.items():
        if "!" in value or "!" not in declared.get(name, ""):
            declared[name] = value
