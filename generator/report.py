"""Prints the counts and the findings of a run, and writes them as cases."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

from .reduce import Reduced
from .verdict import Class, generalise
from .work import Judged

MOST_NOTICES = 12


@dataclass(frozen=True)
class Group:
    """Findings that shrank to the same call or the same symptom, with the shortest of their shrunk calls."""

    found: list[Judged]
    example: Reduced

    @property
    def name(self) -> str:
        """One word, fit for a case."""
        return f"{self.found[0].source.topic}-{hashlib.sha256(self.call.encode()).hexdigest()[:6]}"

    @property
    def call(self) -> str:
        """The whole call."""
        return self.example.preparation + self.example.body


def counts(judged: list[Judged]) -> str:
    """A table with a row for each family."""
    families = sorted({call.source.family for call in judged})
    rows = [(family, [call for call in judged if call.source.family == family]) for family in families]
    table = [["family", "calls", *(kind.value for kind in Class), "succeed and print"]]
    for name, calls in [*rows, ("all", judged)]:
        kinds = Counter(call.verdict.kind for call in calls)
        share = sum(call.is_productive for call in calls) / len(calls)
        table.append([name, str(len(calls)), *(str(kinds[kind]) for kind in Class), f"{share:.0%}"])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table)


def notices(judged: list[Judged]) -> str:
    """The most frequent notices of the loud calls."""
    tally = Counter(generalise(call.verdict.notices[0]) for call in judged if call.verdict.kind is Class.LOUD)
    return "\n".join(f"{count:5}  {notice[:140]}" for notice, count in tally.most_common(MOST_NOTICES))


def group(reduced: list[tuple[Judged, Reduced]], findings: list[Judged]) -> list[Group]:
    """Groups the shrunk calls. A finding that was not shrunk joins one that had its symptom."""
    members: defaultdict[str, list[Judged]] = defaultdict(list)
    examples: dict[str, Reduced] = {}
    keys_by_symptom: dict[str | None, str] = {}
    for found, small in sorted(reduced, key=lambda pair: len(pair[1].preparation + pair[1].body)):
        key = keys_by_symptom[found.verdict.symptom] = small.verdict.symptom or small.body
        members[key].append(found)
        examples.setdefault(key, small)
    shrunk = {found.number for found, _ in reduced}
    for found in findings:
        if found.number not in shrunk and found.verdict.symptom and found.verdict.symptom in keys_by_symptom:
            members[keys_by_symptom[found.verdict.symptom]].append(found)
    groups = [Group(members[key], example) for key, example in examples.items()]
    return sorted(groups, key=lambda each: (each.example.verdict.kind is not Class.CRASH, each.name))


def describe(each: Group) -> str:
    """A group's call, and how the results differ."""
    first = each.found[0]
    remark = "" if each.example.confirmed else ", only on its own tree"
    head = f"### {each.name}: {first.verdict.kind.value}, {len(each.found)} like call {first.number}{remark}"
    return _block(head, each.call, each.example.verdict.describe())


def cases(groups: list[Group]) -> str:
    """The confirmed calls, in the format of recordings/cases."""
    return "\n".join(f"### {each.name}\n{each.call}\n" for each in groups if each.example.confirmed)


def unshrunk(judged: list[Judged], kinds: set[Class]) -> str:
    """Every call of these classes as it was made, with its difference and notices."""
    return "\n".join(
        _block(
            f"### call {call.number}: {call.source.topic}, {call.verdict.kind.value}",
            call.call,
            [*call.verdict.describe(), *(f"wentle: {notice}" for notice in call.verdict.notices)],
        )
        for call in judged
        if call.verdict.kind in kinds
    )


def _block(head: str, call: str, results: list[str]) -> str:
    return "\n".join([head, call, *(f"    {line}" for line in results), ""])
