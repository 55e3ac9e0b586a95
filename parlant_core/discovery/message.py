"""Chooses the parts of a message that are worth embedding, within a budget."""

import re
from typing import TypeAlias

from parlant_core.discovery import splitting
from parlant_core.discovery.lexical import Lexicon

Parts: TypeAlias = tuple[str, ...]

# For each character that may be embedded, this many are skimmed: half from each end.
_SKIM_FACTOR = 100
_MAX_SENTENCES = 16
_MAX_SKIMMED_SENTENCES = 2_000
_QUESTION = re.compile(r"[?？؟]")
_QUESTION_PRIORITY = 0.2


def parts(message: str, lexicon: Lexicon, budget: int) -> Parts:
    """The message's clauses in order, `budget` characters at most."""
    sentences = splitting.sentences("\n".join(_ends(message, budget * _SKIM_FACTOR)))
    if len(sentences) > _MAX_SENTENCES or sum(map(len, sentences)) > budget:
        sentences = _most_promising(sentences, lexicon, budget)
    return tuple(clause for sentence in sentences for clause in splitting.clauses(sentence))


def _ends(text: str, limit: int) -> list[str]:
    return [text] if len(text) <= limit else [text[: limit // 2], text[-limit // 2 :]]


def _most_promising(sentences: list[str], lexicon: Lexicon, budget: int) -> list[str]:
    """Questions, and the sentences that share most with some rule."""

    def promise(sentence: str) -> float:
        shared = lexicon.overlap(sentence).max() + lexicon.shared_codes(sentence).max()
        return float(shared) + _QUESTION_PRIORITY * bool(_QUESTION.search(sentence))

    half = _MAX_SKIMMED_SENTENCES // 2
    questions = [sentence for sentence in sentences if _QUESTION.search(sentence)]
    skimmed = dict.fromkeys([*sentences[:half], *sentences[-half:], *questions[:half]])
    chosen: set[str] = set()
    for sentence in sorted(skimmed, key=promise, reverse=True):
        if len(sentence) <= budget and len(chosen) < _MAX_SENTENCES:
            chosen.add(sentence)
            budget -= len(sentence)
    return [sentence for sentence in sentences if sentence in chosen]
