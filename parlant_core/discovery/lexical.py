"""Scores passages by the letters, words and codes that they share with a message."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from parlant_core.discovery.vectors import Floats

_GRAM = 4

# Latin, Greek and Cyrillic accents and Hebrew and Arabic vowel points, which writers often omit.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces, or endings joined to short words.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Indic vowel signs belong to their word, though \w leaves them out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)")
_COMPOUND = re.compile(r"[a-z0-9]+(?:[-‐–_./][a-z0-9]+)*")
_SEPARATOR = re.compile(r"[-‐–_./]")
_CODE = re.compile(r"[a-z]+\d\w*|\d+[a-z]+\d\w*")
_NUMBERED = re.compile(r"\b([a-z]{4,}) #?(\d+)\b")
_DIGIT = re.compile(r"\d")


class Lexicon:
    """An inverted index of passages, each given as the several texts that describe it."""

    def __init__(self, passages: Sequence[Sequence[str]]) -> None:
        self._size = len(passages)
        self._numbers: dict[str, int] = {}
        self._codes: dict[str, list[int]] = {}
        numbers: list[int] = []
        counts: list[int] = []
        lengths: list[int] = []
        for position, texts in enumerate(passages):
            folded = [_fold(text) for text in texts]
            terms = Counter(chain.from_iterable(map(_terms, folded)))
            numbers += [self._numbers.setdefault(term, len(self._numbers)) for term in terms]
            counts += terms.values()
            lengths.append(len(terms))
            for code in _codes(" ".join(folded)):
                self._codes.setdefault(code, []).append(position)

        terms_at = np.array(numbers, dtype=np.intp)
        owners = np.repeat(np.arange(self._size), lengths)
        frequencies = np.bincount(terms_at)
        self._rarity = np.log1p((self._size - frequencies + 0.5) / (frequencies + 0.5))
        weights = np.array(counts) * self._rarity[terms_at]
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        order = np.argsort(terms_at, kind="stable")
        self._owners = owners[order].astype(np.int32)
        self._weights = (weights * self._rarity[terms_at])[order].astype(np.float32)
        self._starts = np.concatenate([[0], np.cumsum(frequencies)])

    def overlap(self, text: str) -> Floats:
        """The TF-IDF cosine of the text with each passage."""
        terms = _terms(_fold(text))
        known = sorted(self._numbers[term] for term in terms if term in self._numbers)
        if not known:
            return np.zeros(self._size, np.float32)
        spans = [slice(self._starts[number], self._starts[number + 1]) for number in known]
        owners = np.concatenate([self._owners[span] for span in spans])
        weights = np.concatenate([self._weights[span] for span in spans])
        # Unknown terms count as rare ones, or one chance match would look like a perfect fit.
        unknown = (len(terms) - len(known)) * np.log1p(self._size) ** 2
        length = np.sqrt(np.square(self._rarity[known]).sum() + unknown)
        overlap: Floats = (np.bincount(owners, weights, self._size) / length).astype(np.float32)
        return overlap

    def shared_codes(self, text: str) -> Floats:
        """For each passage, 1 if it alone has a code that the text names; less for a common one."""
        scores = np.zeros(self._size, np.float32)
        folded = _fold(text)
        if self._codes and _DIGIT.search(folded):
            # A customer may type "XR 200" for "XR-200".
            parts = re.findall(r"[a-z0-9]+", folded)
            spellings = {*_compounds(folded), *parts, *map("".join, pairwise(parts))}
            for code in spellings & self._codes.keys():
                owners = self._codes[code]
                scores[owners] = np.maximum(scores[owners], 1 / len(owners))
        return scores


def _fold(text: str) -> str:
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", plain)


def _terms(folded: str) -> set[str]:
    """Runs of letters stand in for stemming and spelling correction in any language."""
    terms: set[str] = set()
    for unspaced, word in _WORD.findall(folded):
        if unspaced:
            terms.update(unspaced, map("".join, pairwise(unspaced)))
        elif word.isdigit():
            terms.add(word)
        else:
            padded = f" {word} "
            terms.update([padded[i : i + _GRAM] for i in range(len(padded) - _GRAM + 1)])
    return terms


def _codes(folded: str) -> set[str]:
    """Names such as "XR-200", "error 404" or "7F3K2", but no bare amount, time or date."""
    if not _DIGIT.search(folded):
        return set()
    words = [word for word in _compounds(folded) if _CODE.fullmatch(word)]
    return {*words, *map("".join, _NUMBERED.findall(folded))}


def _compounds(folded: str) -> list[str]:
    return [_SEPARATOR.sub("", word) for word in _COMPOUND.findall(folded)]
