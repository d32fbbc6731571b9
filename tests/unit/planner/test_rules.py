"""The table of rules, over every combination of facts.

There are millions, so they are taken a block at a time: a block says which values each fact may still have.
"""

import math
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from reconciler.planner.facts import Facts
from reconciler.planner.rules import RULES, rule_for, when


def values_of(annotation):
    if annotation is bool:
        return {False, True}
    return {value for part in get_args(annotation) for value in get_args(part) or [part]}


EVERYTHING = {name: values_of(annotation) for name, annotation in get_type_hints(Facts).items()}
ALL_RULES = [rule for section in RULES.values() for rule in section]


def split(block, rule):
    """The part of the block that meets the rule, if any does, and the blocks that make up the rest."""
    if any(block[name].isdisjoint(values) for name, values in rule.when.items()):
        return None, [block]
    rest = []
    for name, values in rule.when.items():
        if others := block[name].difference(values):
            rest.append(block | {name: others})
        block = block | {name: block[name].intersection(values)}
    return block, rest


def share_out(rules):
    """Each block with the first rule that it meets, and the blocks that meet none."""
    met, left = [], [EVERYTHING]
    for rule in rules:
        parts = [split(block, rule) for block in left]
        met += [(block, rule) for block, _ in parts if block]
        left = [block for _, rest in parts for block in rest]
    return met, left


MET, LEFT = share_out(ALL_RULES)


def does(**facts):
    """All that a pass may do with a member that has these facts."""
    wanted = when(**facts).items()
    return {rule.do for block, rule in MET if not any(block[name].isdisjoint(values) for name, values in wanted)}


def test_every_combination_of_facts_meets_a_rule():
    assert LEFT == []
    assert sum(math.prod(map(len, block.values())) for block, _ in MET) == math.prod(map(len, EVERYTHING.values()))


def test_a_gap_would_be_found():
    assert all(rule.when for rule in ALL_RULES), "a rule that always holds would hide every gap"
    assert share_out(ALL_RULES[:-1])[1]


def test_every_rule_is_the_first_for_some_facts():
    assert [rule for rule in ALL_RULES if not any(rule is first for _, first in MET)] == []
    for block, rule in MET:
        assert rule_for(Facts(**{name: min(values) for name, values in block.items()})) is rule


def test_rules_ask_only_for_values_that_a_fact_can_have():
    assert all(EVERYTHING[name].issuperset(values) for rule in ALL_RULES for name, values in rule.when.items())


@pytest.mark.parametrize(
    ("facts", "allowed"),
    [
        ({"mode": ""}, {"leave"}),
        ({"frozen": True}, {"leave"}),
        ({"protected": True, "state": ("queued", "running")}, {"leave", "update"}),
        ({"state": "succeeded", "done": True, "order": ("", "retry"), "removed": False}, {"leave"}),
        ({"state": "unknown", "edited": False, "order": "", "removed": False}, {"leave"}),
        ({"state": "cancelled", "edited": False, "order": "", "removed": False}, {"leave"}),
        (
            {"state": "running", "edited": False, "service": False, "order": "", "mode": "reconcile", "removed": False},
            {"leave"},
        ),
        ({"mode": "tend"}, {"leave", "submit", "resubmit"}),
        ({"mode": "cancel", "order": ""}, {"leave", "cancel"}),
    ],
)
def test_whatever_else_holds(facts, allowed):
    assert does(**facts) == allowed


def test_the_manual_has_these_rules():
    script = Path(__file__).parents[3] / "scripts" / "passes_reference.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
