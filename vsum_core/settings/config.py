"""Chosen settings: some for a whole archive, and some for the videos that match a pattern."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, Self

from vsum_core.errors import UsageError
from vsum_core.settings.parameters import AUTO, Check, Choices, flatten, nest

RULES = "videos"  # the name of their array of tables
RESERVED = (RULES, "include", "exclude")

_ARCHIVE_WIDE = ("decode.extensions", "archive.steps", "search.model", "search.model_folder")


@dataclass(frozen=True)
class Scope:
    """Some videos of an archive. A pattern may match a whole name, a folder on it, or any one part of it."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __contains__(self, name: str) -> bool:
        return (not self.include or _matches(name, self.include)) and not (
            self.exclude and _matches(name, self.exclude)
        )

    def __str__(self) -> str:
        return " but not ".join(filter(None, [", ".join(self.include) or "all", ", ".join(self.exclude)]))


EVERYTHING = Scope()


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    parts = name.split("/")
    texts = [*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))]
    return any(fnmatchcase(text, each.strip("/").removeprefix("**/")) for each in patterns for text in texts)


@dataclass(frozen=True)
class Rule:
    scope: Scope
    choices: Choices


@dataclass(frozen=True)
class Config:
    choices: Choices = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()  # over the choices, and each over those before it

    def of(self, video: str) -> Choices:
        choices = self.choices
        for rule in self.rules:
            if video in rule.scope:
                choices = choices | rule.choices
        return choices

    def checked(self, check: Check) -> Self:
        for rule in self.rules:
            if name := next((name for name in _ARCHIVE_WIDE if name in rule.choices), None):
                raise UsageError(f"{name} is for a whole archive, and cannot be set for {rule.scope} alone")
        rules = tuple(replace(rule, choices=check(rule.choices)) for rule in self.rules)
        return replace(self, choices=check(self.choices), rules=rules)

    def overridden(self, other: Config) -> Config:
        """With whatever the other says of a video in force, as the options of one run are."""
        return Config(self.choices | other.choices, _without(self.rules, other.choices) + other.rules)

    def updated(self, other: Config, scope: Scope) -> Config:
        """With the other's choices saved for some videos, or for all those that have none of their own."""
        if scope != EVERYTHING:
            if other.rules:
                raise UsageError(f"[[{RULES}]] tables cannot be saved together with --include or --exclude")
            other = Config(rules=(Rule(scope, other.choices),) if other.choices else ())
        rules = self.rules
        for new in other.rules:
            rules = _without(rules, new.choices, new.scope)
            if rules and rules[-1].scope == new.scope:
                rules, new = rules[:-1], Rule(new.scope, rules[-1].choices | new.choices)
            rules += (new,)
        return Config(self.choices | other.choices, rules)

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any]) -> Self:
        """From settings that are shaped like vsum.toml. Their names may be dotted too."""
        rules = tables.get(RULES, [])
        if not isinstance(rules, list) or not all(isinstance(rule, Mapping) for rule in rules):
            raise UsageError(f'settings for some videos go in a table [[{RULES}]], with include = ["PATTERN"] in it')
        return cls(flatten({name: tables[name] for name in tables if name != RULES}), tuple(map(_rule, rules)))

    def to_tables(self) -> dict[str, Any]:
        def tables(choices: Choices) -> dict[str, Any]:
            return nest({name: AUTO if value is None else value for name, value in choices.items()})

        rules = [
            {name: list(patterns) for name, patterns in vars(rule.scope).items() if patterns} | tables(rule.choices)
            for rule in self.rules
        ]
        return tables(self.choices) | ({RULES: rules} if rules else {})


def _rule(table: Mapping[str, Any]) -> Rule:
    rest, patterns = dict(table), {}
    for name in ("include", "exclude"):
        value = rest.pop(name, [])
        value = [value] if isinstance(value, str) else value
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise UsageError(f"{name} in [[{RULES}]] takes a pattern or a list of them, not {value!r}")
        patterns[name] = tuple(value)
    if (scope := Scope(**patterns)) == EVERYTHING:
        raise UsageError(f'each [[{RULES}]] table needs include = ["PATTERN"], or exclude')
    return Rule(scope, flatten(rest))


def _without(rules: tuple[Rule, ...], names: Choices, scope: Scope | None = None) -> tuple[Rule, ...]:
    """The rules with some parameters taken out: of all, or of those with one scope."""
    left = (
        Rule(rule.scope, {name: value for name, value in rule.choices.items() if name not in names})
        if scope in (None, rule.scope)
        else rule
        for rule in rules
    )
    return tuple(rule for rule in left if rule.choices)
