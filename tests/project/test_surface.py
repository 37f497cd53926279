"""What programs may rely on is written down in surface.txt. A line may be added there, but never taken away."""

import argparse
import inspect
from pathlib import Path

import pytest

import tbdesk
import tbdesk.plugin
import tbdesk.writers
from tbdesk import cli
from tbdesk.cli.program import Program

RECORD = Path(__file__).with_name("surface.txt")
MADE_BY_TBDESK = (tbdesk.Logs, tbdesk.Plot, tbdesk.plugin.RunCollector)


def parameters(name, function):
    yield name
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        default = "" if one.default is one.empty else f"={one.default!r}"
        if one.name != "self":
            yield f"{name}({'*' if one.kind is one.KEYWORD_ONLY else place}: {one.name}{default})"


def python_names():
    for module in (tbdesk, tbdesk.plugin, tbdesk.writers):
        for name, thing in ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__):
            is_plain_class = inspect.isclass(thing) and not (
                hasattr(thing, "DESCRIPTOR") or issubclass(thing, int | tuple)
            )
            is_called = inspect.isfunction(thing) or (is_plain_class and thing not in MADE_BY_TBDESK)
            yield from parameters(name, thing) if is_called else [name]
            members = dir(thing) if is_plain_class else []
            for member in (member for member in members if not member.startswith("_")):
                value = getattr(thing, member)
                yield from parameters(f"{name}.{member}", value) if callable(value) else [f"{name}.{member}"]


def flags(monkeypatch):
    parsers = []
    monkeypatch.setattr(argparse.ArgumentParser, "print_help", lambda parser: parsers.append(parser))
    for command in ([], *([name] for name in Program().commands)):
        with pytest.raises(SystemExit):
            cli.run([*command, "--help"])
        for action in parsers.pop()._actions:
            for flag in set(action.option_strings) - {"-h", "--help"}:
                for choice in action.choices or [""]:
                    yield " ".join(["tbdesk", *command, flag, str(choice)]).strip()


def test_nothing_is_lost_or_slips_in(monkeypatch):
    present, recorded = {*python_names(), *flags(monkeypatch)}, set(RECORD.read_text().splitlines())
    assert sorted(recorded - present) == [], "programs rely on these"
    assert sorted(present - recorded) == [], f"these will have to be kept for ever; if so, add them to {RECORD.name}"


def test_the_manual_has_every_flag(monkeypatch):
    manual = "".join(page.read_text() for page in RECORD.parents[2].glob("docs/*.md")).replace("_", "-")
    named = {word.replace("_", "-") for line in flags(monkeypatch) for word in line.split() if word[0] == "-"}
    assert {flag for flag in named if f"-{flag.lstrip('-')}" not in manual} == set()
