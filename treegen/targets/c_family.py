"""What C and C++ share: the view for both templates, given the names that each language uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf

from treegen.float32 import round_down
from treegen.rules.nest import Leaf
from treegen.rules.rulelist import Rule, RuleList
from treegen.schema import Feature, Schema
from treegen.targets import c_literals
from treegen.targets.branches import Guard, Step, steps
from treegen.targets.names import C_RESERVED, identifiers
from treegen.targets.options import TargetOptions

INDENT = "  "
LIST_WIDTH = 60


@dataclass(frozen=True)
class Enum:
    type: str
    members: Sequence[str]  # by code
    scope: str = ""  # what goes before a member where it is used

    def __getitem__(self, code: int) -> str:
        return self.scope + self.members[code]


@dataclass(frozen=True)
class Language:
    prefix: str  # of each name at file scope
    inline: str  # what declares a function in a header
    features: str  # the type of a row
    row: str  # what goes before a field
    prediction: str  # what goes before the braces of a returned prediction
    labels: Enum
    enums: Mapping[str, Enum]  # by feature name


def field_names(schema: Schema) -> dict[str, str]:
    return identifiers(schema.by_name, C_RESERVED)


def view(
    rules: RuleList, name: str, options: TargetOptions, language: Language
) -> dict[str, object]:
    schema, macro = rules.schema, name.upper()
    writer = Writer(schema, options.float32, macro, language)
    all_steps = list(steps(rules))
    guards = {step.item for step in all_steps if isinstance(step.item, Guard)}
    thresholds = {guard.threshold for guard in guards}
    features = [_feature_view(feature, writer) for feature in schema.features]
    shared: dict[str, object] = {
        "name": name,
        "macro": macro,
        "prefix": language.prefix,
        "inline": language.inline,
        "real": writer.real,
        "features_type": language.features,
        "label_type": c_literals.unsigned_type(len(schema.classes) - 1),
        # One width for every category lets a table node read any of them.
        "code_type": c_literals.unsigned_type(
            max((len(f.values) for f in schema.features), default=0)
        ),
        "has_numbers": any(feature.is_number for feature in schema.features),
        "has_proba": rules.has_proba,
        "has_tests": bool(guards),
        "tests_numbers": any(guard.feature.is_number for guard in guards),
        "needs_double": not options.float32 and any(round_down(t) != t for t in thresholds),
        "needs_infinity": options.float32 and round_down(min(thresholds, default=0)) == -inf,
        "label": _enum_view(language.labels, schema.label, schema.classes),
        "features": features,
        "categories": [feature for feature in features if "members" in feature],
        "table": None,
    }
    if options.layout == "table" and guards:
        from treegen.targets.c_table import table_view

        return shared | {"table": table_view(rules, writer), "tests_unknown": False}
    tests_unknown = any(guard.needs_isnan for guard in guards)
    return shared | {"body": "\n".join(writer.body(all_steps)), "tests_unknown": tests_unknown}


class Writer:
    """Spells tests and answers in one language."""

    def __init__(self, schema: Schema, float32: bool, macro: str, language: Language) -> None:
        self.language = language
        self.fields = field_names(schema)
        self.classes = {label: at for at, label in enumerate(schema.classes)}
        self.macro = macro
        self.real = "float" if float32 else "double"
        self.suffix = "f" * float32
        self.number = cache(lambda t: c_literals.number(t, float32, f"{macro}_INFINITY"))

    def answer(self, rule: Rule) -> str:
        label = self.language.labels[self.classes[rule.label]]
        if rule.proba is None:
            return label
        return f"{{{label}, {{{', '.join(f'{p!r}{self.suffix}' for p in rule.proba)}}}}}"

    def body(self, all_steps: Sequence[Step]) -> Iterator[str]:
        """A case sits level with its switch, so a block keeps its indent when `if` becomes one."""

        def opening(guard: Guard) -> str:
            return f"if ({self.test(guard)}) {{{_gloss(guard.feature.name, *guard.values)}"

        for kind, depth, item, first, last in all_steps:
            indent = INDENT * (depth + 1)
            if isinstance(item, Leaf):
                cast = self.language.prediction if item.rule.proba else ""
                yield f"{indent}return {cast}{self.answer(item.rule)};{_gloss(item.rule.label)}"
            elif item.operator != "in" or (first and last and len(item.codes) <= 2):
                yield indent + (opening(item) if kind == "open" else "}")
            elif kind == "open":
                feature = item.feature
                if first:
                    yield f"{indent}switch ({self.field(feature)}) {{{_gloss(feature.name)}"
                for code in item.codes:
                    gloss = _gloss(feature.values[code - 1]) if code else ""
                    yield f"{indent}case {self.language.enums[feature.name][code]}:{gloss}"
            elif last:
                yield f"{indent}default:\n{indent}{INDENT}break;\n{indent}}}"

    def field(self, feature: Feature) -> str:
        return self.language.row + self.fields[feature.name]

    def offset(self, name: str) -> str:
        return f"offsetof({self.language.features}, {self.fields[name]})"

    def test(self, guard: Guard) -> str:
        field = self.field(guard.feature)
        if guard.operator == "in":
            enum = self.language.enums[guard.feature.name]
            return " || ".join(f"{field} == {enum[code]}" for code in guard.codes)
        unknown = f"{self.language.prefix}is_unknown({field})"
        if guard.operator in ("known", "unknown"):
            return "!" * (guard.operator == "known") + unknown
        test = f"{field} {guard.operator} {self.number(guard.threshold)}"
        return f"{test} || {unknown}" if guard.or_unknown else test


def _gloss(*texts: str) -> str:
    """A comment with the originals, where transliteration hides them."""
    return "" if "".join(texts).isascii() else "  // " + " ".join(map(c_literals.comment, texts))


def _feature_view(feature: Feature, writer: Writer) -> dict[str, object]:
    field = writer.fields[feature.name]
    note = "" if field == feature.name else f"  // {c_literals.comment(feature.name)}"
    view: dict[str, object] = {"field": field, "note": note}
    if feature.is_number:
        return view | {"type": writer.real, "unknown": f"{writer.macro}_NAN"}
    enum = writer.language.enums[feature.name]
    return view | _enum_view(enum, feature.name, [None, *feature.values])


def _enum_view(enum: Enum, title: str, values: Sequence[str | None]) -> dict[str, object]:
    texts = [c_literals.string("?" if value is None else value) for value in values]
    listed = ", ".join(texts)
    if len(listed) > LIST_WIDTH:  # then a line each, so that a new value adds one line
        listed = "".join(f"\n{INDENT * 2}{text}," for text in texts) + f"\n{INDENT}"
    members = [
        f"{member}," if value is None or _spells(member, value) else f"{member},  // {text}"
        for member, value, text in zip(enum.members, values, texts, strict=True)
    ]
    return {
        "title": c_literals.comment(title),
        "type": enum.type,
        "unknown": enum[0],
        "last": enum[-1],
        "members": members,
        "texts": f"{{{listed}}}",
    }


def _spells(identifier: str, text: str) -> bool:
    return text.isascii() and identifier.lower().rpartition("_")[2] == text.lower()
