"""Cuts messages into sentences and clauses, and documents into passages."""

import re
import textwrap

_MAX_SENTENCE = 300
_MAX_PASSAGE = 400
_MIN_CLAUSE_WORDS = 2

# Mail is wrapped by hand or by machine, so a line that runs on in lower case is the same sentence.
_WRAPPED_LINE = re.compile(r"(?<=[\w,]) ?\n(?=[a-zß-ÿа-я])")
_SENTENCE_END = re.compile(r"(?<=[.?!;…؟।])\s+|(?<=[。？！；])(?![。？！；])|\n")
_CONJUNCTION = re.compile(r"\b(?:and also|and|but|also|plus)\s", re.IGNORECASE)
_HAS_WORD = re.compile(r"[^\W_]")


def sentences(text: str) -> list[str]:
    """The text's distinct sentences, in order, with overlong ones cut into even parts."""
    # Lone surrogates come from badly decoded mail, and no tokenizer accepts them.
    text = text.encode(errors="replace").decode().replace("\r\n", "\n")
    found = []
    for raw in _SENTENCE_END.split(_WRAPPED_LINE.sub(" ", text)):
        sentence = " ".join(raw.split())
        if len(sentence) > _MAX_SENTENCE:
            found += textwrap.wrap(sentence, _MAX_SENTENCE // 2, break_on_hyphens=False)
        else:
            found.append(sentence)
    return [sentence for sentence in dict.fromkeys(found) if _HAS_WORD.search(sentence)]


def clauses(sentence: str) -> list[str]:
    """The sentence, cut at each conjunction that has enough words on both sides."""
    found, start = [], 0
    for conjunction in _CONJUNCTION.finditer(sentence):
        before, after = sentence[start : conjunction.start()], sentence[conjunction.end() :]
        if min(len(before.split()), len(after.split())) >= _MIN_CLAUSE_WORDS:
            found.append(before.rstrip(", "))
            start = conjunction.end()
    return [*found, sentence[start:]]


def passages(text: str) -> list[str]:
    """Runs of sentences, each within a paragraph and short enough to be about one thing."""
    if len(text) <= _MAX_PASSAGE:
        return [whole] if (whole := " ".join(sentences(text))) else []
    found: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        for position, sentence in enumerate(sentences(paragraph)):
            # A heading or a short paragraph stays with what follows it.
            room = _MAX_PASSAGE - len(sentence) if position else _MAX_PASSAGE // 5
            if found and len(found[-1]) < room:
                found[-1] += f" {sentence}"
            else:
                found.append(sentence)
    return found
