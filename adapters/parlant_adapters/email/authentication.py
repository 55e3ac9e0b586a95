"""Whether a mail's From address is genuine, going by our own provider's verdict (RFC 8601)."""

import re
from dataclasses import dataclass
from email.message import Message
from enum import StrEnum

from parlant_adapters.email.addressing import ascii_domain, domain_of

_MAX_HEADER_CHARS = 20_000
_TOKEN = re.compile(r'\\.|[()";]|[^\\()";]+', re.DOTALL)
_PAIR = re.compile(r'(?<!\S)([\w./-]++)\s*+=\s*+((?:"(?:[^"\\]|\\.)*+"|[^\s"])*+)')


class Verdict(StrEnum):
    VERIFIED = "verified"
    UNKNOWN = "unverified"
    FAILED = "failed"


@dataclass(frozen=True)
class Trust:
    """Which Authentication-Results headers our provider wrote. A sender can forge any other."""

    server_id: str
    """The id on the topmost header."""
    may_omit_id: bool = False
    """The provider also writes headers with no id, as Microsoft 365 long did."""
    several_headers: bool = False
    """The provider writes a run of headers, under the name of any host in that domain."""


@dataclass(frozen=True)
class _Result:
    method: str
    outcome: str
    properties: dict[str, str]

    def domain(self, *names: str) -> str:
        value = next((self.properties[name] for name in names if name in self.properties), "")
        return ascii_domain(domain_of(value).strip('"<>').rstrip("."))

    def signer(self) -> str:
        """DKIM's identity lies within the signing domain, unless the sender injected one."""
        signer, identity = self.domain("header.d", "header.i"), self.domain("header.i", "header.d")
        return signer if f".{identity}".endswith(f".{signer}") else ""


def authenticate(message: Message, sender: str, trust: Trust | None) -> Verdict:
    domain = domain_of(sender)
    headers = _trusted_headers(message, trust) if trust else []
    for results in headers:
        dmarc = [result for result in results if result.method == "dmarc"]
        if any(result.outcome == "fail" for result in dmarc):
            return Verdict.FAILED
        # A provider gives one verdict, so a second came in through text that the sender chose.
        if len(dmarc) > 1:
            return Verdict.UNKNOWN
        if dmarc and dmarc[0].outcome == "pass":
            return Verdict.VERIFIED if dmarc[0].domain("header.from") == domain else Verdict.UNKNOWN
        if dmarc:
            headers = [results]
            break
    passed = [result for results in headers for result in results if result.outcome == "pass"]
    proven = {r.signer() for r in passed if r.method == "dkim"}
    proven |= {r.domain("smtp.mailfrom") for r in passed if r.method == "spf"}
    return Verdict.VERIFIED if domain in proven else Verdict.UNKNOWN


def topmost_server_id(message: Message) -> str:
    return _parse(str(message.get("Authentication-Results", "")))[0]


def _trusted_headers(message: Message, trust: Trust) -> list[list[_Result]]:
    values = [str(value) for value in message.get_all("Authentication-Results", [])[:8]]
    if not values:
        return []
    server_id, results = _parse(values[0])
    if not trust.several_headers:
        ours = server_id == trust.server_id or (trust.may_omit_id and not server_id)
        return [results] if ours else []
    if not f".{server_id}".endswith(f".{trust.server_id}"):
        return []
    run = [results]
    for next_id, results in map(_parse, values[1:]):
        if next_id != server_id:
            break
        run.append(results)
    return run


def _parse(header: str) -> tuple[str, list[_Result]]:
    clauses = _clauses(header.lower()) if len(header) <= _MAX_HEADER_CHARS else []
    first = clauses[0].split() if clauses and "=" not in clauses[0] else []
    results = []
    for clause in clauses:
        if pairs := _PAIR.findall(clause):
            (method, outcome), *properties = pairs
            results.append(_Result(method.partition("/")[0], outcome, dict(reversed(properties))))
    return first[0].strip('"') if first else "", results


def _clauses(header: str) -> list[str]:
    """Split at semicolons, without comments. An unclosed comment or quote hides the rest."""
    clauses, depth, quoted = [""], 0, False
    for token in _TOKEN.findall(header):
        if depth or (token == "(" and not quoted):
            depth += (token == "(") - (token == ")")
            clauses[-1] += "" if depth else " "
        elif token == ";" and not quoted:
            clauses.append("")
        else:
            quoted ^= token == '"'
            clauses[-1] += token
    # What is hidden may be a failed DMARC verdict, so the passes before it prove nothing.
    return [] if depth or quoted else clauses
