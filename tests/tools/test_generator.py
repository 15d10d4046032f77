"""The generator's own logic. None of this needs the real tools or a build of wentle."""

from random import Random

import pytest

from generator import trees
from generator.calls import FAMILIES, Calls
from generator.grammar import Grammar
from generator.options import Form, Option, from_usage
from generator.shrink import shrink
from generator.verdict import Class, Verdict, messages_raced
from reference import SetupError
from reference.tree import Copy, Fixture

TABLES = {"wc": [Option.parse("-l --lines", True), Option.parse("--total=WHEN", True)]}


def texts(seed, only=()):
    calls = Calls(seed, TABLES, list(only))
    return [calls.make(number)[1].text for number in range(300)]


def grammar_of(tmp_path, text):
    (tmp_path / "test.rules").write_text(text)
    return Grammar([tmp_path / "test.rules"], TABLES)


def test_the_seed_decides_the_calls():
    assert texts(1) == texts(1)
    assert sum(one == other for one, other in zip(texts(1), texts(2), strict=True)) < 3


def test_every_family_makes_calls():
    calls = Calls(0, TABLES, [])
    assert {calls.make(number)[0].family for number in range(1000)} == {file.stem for file in FAMILIES}


def test_options_come_from_the_table_in_every_form():
    calls = texts(0, ["wc"])
    assert all(call.startswith("wc ") for call in calls)
    for form in (" -l ", " --lines ", " --total=only ", " --total only "):
        assert any(form in call for call in calls)


def test_an_unknown_family_is_named():
    with pytest.raises(SetupError, match="nonsense is neither"):
        Calls(0, TABLES, ["nonsense"])


def test_an_undefined_rule_is_named(tmp_path):
    with pytest.raises(SetupError, match="uses <missing>"):
        grammar_of(tmp_path, "call: echo <missing>")


def test_rows_and_usages_are_read():
    assert Option.parse("-w --width=COLS", True).forms[0] == Form("-w", ("COLS",), False)
    assert Option.parse("-b --backup[=HOW]", True).forms == (Form("-b", (), False), Form("--backup", ("HOW",), True))
    forms = [option.forms[0] for option in from_usage("read [-rs] [-a array] [name ...]")]
    assert forms == [Form("-r", (), False), Form("-s", (), False), Form("-a", ("array",), False)]


def test_the_shrinker_drops_hoists_and_simplifies(tmp_path):
    grammar = grammar_of(tmp_path, "call: echo<_sum#>\nsum: 1  22  bad  3× (<sum> + <sum>)")
    calls = [call for seed in range(20) if "bad" in (call := grammar.grow("call", Random(seed))).text]
    assert max(len(call.text) for call in calls) > 100
    assert {shrink(call, lambda text: "bad" in text, grammar.simplest, 500).text for call in calls} == {"echo bad"}


def test_the_shrinker_keeps_to_its_tries(tmp_path):
    grammar = grammar_of(tmp_path, "call: <word#><word#><word#>\nword: a  bb  ccc")
    call, asked = grammar.grow("call", Random(1)), []
    assert shrink(call, lambda text: bool(asked.append(text)), grammar.simplest, 5) == call
    assert len(asked) == 5


def test_only_the_order_of_a_pipelines_messages_counts_as_a_race():
    real, swapped = "err| a: x\nerr| b: y\nstatus 1\n", "err| b: y\nerr| a: x\nstatus 1\n"
    assert messages_raced("a | b", real, swapped)
    assert not messages_raced("a; b", real, swapped)
    assert not messages_raced("a | b", real, swapped.replace("y", "z"))
    assert not messages_raced("a | b", real, swapped.replace("status 1", "status 2"))


def test_a_verdict_names_what_differs():
    assert Verdict(Class.SILENT, "out| a\nstatus 0\n", "out| b\nstatus 0\nremoved x\n").aspects == {"out", "tree"}


def test_a_copy_of_a_random_tree_reports_changes_and_undoes_them(tmp_path):
    (tmp_path / "manifest").write_bytes(trees.manifest(trees.grow(Calls(0, TABLES, []).grammar, Random(0))).encode())
    fixture, project = Fixture.read(tmp_path / "manifest"), tmp_path / "home" / "project"
    copy = Copy(fixture, tmp_path / "home")
    copy.restore()
    (project / "a.txt").unlink()
    (project / "a.txt").mkdir()
    (project / "hollow").rename(project / "a.txt" / "moved")
    copy.survey()
    kinds = {path: node and node.kind for path, node in copy.changes().items()}
    assert kinds == {b"project/a.txt": "dir", b"project/a.txt/moved": "dir", b"project/hollow": None}
    copy.restore()
    assert (project / "a.txt").read_bytes() == fixture.nodes[b"project/a.txt"].content
    assert project.stat().st_mtime == fixture.times[b"project"]
    copy.survey()
    assert copy.changes() == {}
