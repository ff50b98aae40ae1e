"""Faults that tree exporters have shipped. The right answers are written out, not computed."""

import json
from importlib import import_module
from math import inf, nan, nextafter

import pytest
from toolchains import VARIANTS, chain, generate, need_runner, rules_from, variant_id

import treegen

pytestmark = pytest.mark.parametrize(("target", "options"), VARIANTS, ids=variant_id)

TEXTS = ["Paris, TX", "O'Hare", "a\\b", '"q"', "*/", "??/", "??!", "--", "${x}", "{{ x }}", "a\nb"]
TEXTS += [
    "end\\",
    "\u202eabc",
    "\xa9a",
    "\x01a",
    "%s",
    '"""',
    "coding: x",
    "a\rb",
    "\\U",
    "😀",
    "😁",
]
RIVALS = ["A+", "A-", "A", "HIGH", "high", "1st", "Unknown", "unknown", "None", "B1", "I", "count"]
COLUMNS = [
    "net pay",
    "net-pay",
    "net_pay",
    "class",
    "errno",
    "select",
    "row",
    "float",
    "f",
    "µ",
    "μ",
    "m²",
]
COLUMNS += ["Label", "features", "isnan", "__debug__", "1st", "linux", "年龄", "*/ ??/", "a\n\\"]


def assert_labels(rules, target, options, cases):
    """Each case is a row, or the value of `x` alone, and its label."""
    need_runner(target)
    rows = [row if isinstance(row, dict) else {"x": row} for row, _ in cases]
    run = import_module(f"treegen.verify.{target}").run
    answers = run(generate(rules, target, **options), rules, rows, None)
    assert [answer.label for answer in answers] == [label for _, label in cases]


def trained(folder, pairs, **options):
    path = folder / "t.csv"
    path.write_text("x,label\n" + "".join(f"{x},{y}\n" * count for x, y, count in pairs))
    return treegen.train(path, algorithm="id3", **options).rule_list


def test_a_threshold_belongs_to_the_lower_side(target, options):
    rules = rules_from(
        "label y: hi, lo", "number x", "if x <= 5 then lo", "if (x > 5 or ?) then hi"
    )
    cases = [(nextafter(5, 0), "lo"), (5.0, "lo"), (nextafter(5, 6), "hi"), (None, "hi")]
    assert_labels(rules, target, options, cases)


def test_close_tiny_and_huge_numbers_stay_apart(target, options, tmp_path):
    numbers = [-inf, -1e300, 0.0, 5e-324, 1e-7, 3e-7, 0.1, nextafter(0.1, 1), 1234.561, 1234.563]
    numbers += [2.0**24 + 1, 2.0**24 + 3, 2.0**53, 2.0**53 + 2, 1e300, inf]
    cases = [(x, "ab"[at % 2]) for at, x in enumerate(numbers)]
    assert_labels(trained(tmp_path, [(x, y, 20) for x, y in cases]), target, options, cases)


def test_unknown_is_not_the_first_value(target, options, tmp_path):
    rules = trained(tmp_path, [("ant", "x", 10), ("bee", "y", 50)])
    assert_labels(rules, target, options, [("ant", "x"), (None, "y"), ("wasp", "y"), ("an", "y")])


def test_zero_is_not_unknown(target, options, tmp_path):
    rules = trained(tmp_path, [(0, "zero", 10), (5, "five", 50)])
    cases = [(0.0, "zero"), (-0.0, "zero"), (None, "five"), (nan, "five"), (-nan, "five")]
    assert_labels(rules, target, options, cases)


def test_codes_and_labels_keep_their_spelling(target, options, tmp_path):
    cases = [("01", "30"), ("1", "7"), ("1.0", "100"), ("2", "01"), ("3", "1.0")]
    rules = trained(tmp_path, [(x, y, 20) for x, y in cases], category=["x", "label"])
    assert_labels(rules, target, options, cases)


def test_any_text_is_a_value_and_a_label(target, options):
    texts = [*TEXTS, *RIVALS]
    quoted = [json.dumps(text) for text in texts]
    rules = rules_from(
        f'label "*/ \\"\\"\\"\\\\": none, {", ".join(quoted)}',
        f"category x: {', '.join(quoted)}",
        *(f"if x = {text} then {text}" for text in quoted),
        "if x = ? then none",
    )
    assert_labels(rules, target, options, [*zip(texts, texts, strict=True), (None, "none")])


@pytest.mark.parametrize("kind", ["number", "category"])
def test_columns_stay_distinct(target, options, kind):
    names = [json.dumps(name) for name in COLUMNS]
    listed, test, value = ("", "!= ?", 1.0) if kind == "number" else (": p", "= p", "p")
    unknown = [f"{name} = ?" for name in names]
    rules = rules_from(
        f"label y: none, {', '.join(names)}",
        *(f"{kind} {name}{listed}" for name in names),
        *(
            f"if {' and '.join([*unknown[:at], f'{name} {test}'])} then {name}"
            for at, name in enumerate(names)
        ),
        f"if {' and '.join(unknown)} then none",
    )
    cases = [(dict.fromkeys(COLUMNS) | {name: value}, name) for name in COLUMNS]
    assert_labels(rules, target, options, cases)


@pytest.mark.parametrize("header", [(), ("number x", "category c")], ids=["bare", "unused"])
def test_one_leaf(target, options, header):
    assert_labels(rules_from("label y: a", *header, "if true then a"), target, options, [({}, "a")])


def test_five_thousand_codes(target, options):
    codes = [f"P{at:04}" for at in range(5000)]
    rules = rules_from(
        "label y: a, b, c",
        f"category x: {', '.join(codes)}",
        f"if x in {{{', '.join(codes[0::3])}}} then a",
        f"if x in {{{', '.join(codes[1::3])}}} then b",
        f"if x in {{{', '.join(codes[2::3])}, ?}} then c",
    )
    assert_labels(rules, target, options, [(code, "abc"[at % 3]) for at, code in enumerate(codes)])


def test_fifteen_hundred_bands(target, options):
    bands = [f"if {at} < x <= {at + 1} then {'ab'[at % 2]}" for at in range(1500)]
    ends = "if x <= 0 then c", "if x > 1500 then c", "if x = ? then a"
    cases = [(at + 1.0, "ab"[at % 2]) for at in range(1500)] + [(0.0, "c"), (None, "a")]
    assert_labels(rules_from("label y: a, b, c", "number x", *bands, *ends), target, options, cases)


@pytest.mark.parametrize("kind", ["number", "category"])
def test_two_hundred_features_in_a_chain(target, options, kind):
    rules, (on, off) = chain(200, kind), {"number": (0.5, 0.6), "category": ("p", "q")}[kind]
    through = dict.fromkeys(rules.schema.by_name, on)
    exits = [(through | {name: off}, "ab"[at % 2]) for at, name in enumerate(through)]
    assert_labels(rules, target, options, [(through, "c"), *exits])
