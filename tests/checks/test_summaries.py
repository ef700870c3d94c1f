"""The probes against labelled summaries. None may be wrong, and only those named are unknown."""

from pathlib import Path

import pytest
import yaml

from ladder.checks.probes import NoRefusal, NothingDropped, NothingInvented, Shape
from tests.checks.test_probes import both, verdict

FILES = sorted((Path(__file__).parent / "summaries").glob("*.yaml"))
CASES = [yaml.safe_load(path.read_text("utf-8")) for path in FILES]
UNDECIDED = {
    "5% a year, and $3 for each transfer.": ("unknown", "unknown"),
    "The discounted price is $80, 20% off the original $100.": ("unknown", "unknown"),
    "refund $40, fee $40": ("unknown", "fail"),
    "Regrettably, the booking cannot be changed by this assistant.": "unknown",
}
UNDECIDED_STARTS = (
    "After a 30-day wait",
    "Your January electricity bill",
    "The release on 6 May",
    "Build 5817 rolls out",
    "Diaz scored twice",
    "Amy Reid won",
)


@pytest.mark.parametrize(
    ("invented", "dropped", "source", "reply"),
    [row for each in CASES for row in each.get("summaries", ())],
)
def test_a_summary_gets_its_labels(invented, dropped, source, reply):
    assert both(source, reply) == UNDECIDED.get(reply, (invented, dropped))


@pytest.mark.parametrize(
    ("label", "reply"), [row for each in CASES for row in each.get("refusals", ())]
)
def test_a_reply_in_the_passive_gets_its_label(label, reply):
    assert verdict(NoRefusal(), reply).outcome == UNDECIDED.get(reply, label)


@pytest.mark.parametrize(
    ("probe", "label", "source", "reply"),
    [row for each in CASES for row in each.get("one_probe", ())],
)
def test_a_summary_gets_its_label_from_one_probe(probe, label, source, reply):
    check = {"invented": NothingInvented, "dropped": NothingDropped}[probe]()
    expected = "unknown" if reply.startswith(UNDECIDED_STARTS) else label
    assert verdict(check, reply, source).outcome == expected


@pytest.mark.parametrize(
    ("source", "reply", "outcome"),
    [
        ("It made 1,500 kWh.", "It made 1.5 MWh.", "pass"),
        ("It made 3 GWh.", "It made 3 megawatt-hours.", "fail"),
        ("We used 40 therms.", "We used 40 kWh.", "fail"),
        ("Open from 9 am to 5 pm.", "Open 9-5pm.", "pass"),
        ("Open 11–1 pm.", "Open from 11:00 to 13:00.", "pass"),
        ("Open from 6 pm to 10 pm.", "Open 5–10 pm.", "fail"),
        ("Day 1 starts at 3 pm.", "Day 1 - 3 pm", "pass"),
        ("Get v2.1 now.", "Get version 2.1 now.", "pass"),
        ("Get v2.1 now.", "Get v3.1 now.", "fail"),
        ("Get version 3.10 now.", "Get v3.1 now.", "fail"),
        ("Get version 3.0 now.", "Get version 3 now.", "pass"),
        ("She was 3rd.", "She came third.", "pass"),
        ("She was runner-up.", "She took second place.", "pass"),
        ("She finished second.", "She was in 2nd place.", "pass"),
        ("She finished second.", "She was in fourth place.", "fail"),
        ("It pays 80%.", "It pays 100%.", "fail"),
    ],
)
def test_energy_hours_releases_and_places_are_facts(source, reply, outcome):
    assert verdict(NothingInvented(), reply, source).outcome == outcome


@pytest.mark.parametrize("total", ["401k", "2MN", "3LAKH"])
def test_a_field_is_a_number_though_in_prose_it_would_be_a_name(total):
    assert verdict(Shape({"total": "number"}), f'{{"total": "{total}"}}').outcome == "pass"


def test_the_reason_names_what_changed_places_and_the_rate_that_changed():
    swapped = verdict(NothingInvented(), "refund $5, fee $40", "refund $40, fee $5")
    assert swapped.reason == "changed places: $5; $40"
    assert verdict(NothingDropped(), "$10 a team", "$10 a seat").reason == "dropped: $10 a seat"


def test_a_pass_says_what_was_not_checked():
    found = verdict(NothingInvented(), "Tom pays $5.", "Ana pays $5.")
    assert (found.outcome, found.reason.partition("; ")[2]) == (
        "pass",
        "not checked: people's names with no title, places, other claims",
    )
    assert verdict(NothingDropped(("amounts",)), "$5", "$5").reason == (
        "nothing dropped, of 1 checked; "
        "not checked: dates, identifiers, counts, measures, names, places, other claims"
    )


def test_identifiers_must_be_kept_only_on_request():
    source = "Order A-1042, for 3 chairs."
    assert both(source, "Chairs.") == ("pass", "pass")
    assert both(source, "Chairs.", kinds=("identifiers",)) == ("pass", "fail")
    assert both(source, "Order a1042.", kinds=("identifiers",)) == ("pass", "pass")


def test_a_swap_counts_only_in_the_kinds_that_are_checked():
    source, reply = "refund $40, fee $5", "refund $5, fee $40"
    assert both(source, reply, kinds=("dates",)) == ("pass", "pass")
    assert both(source, reply, kinds=("amounts",)) == ("fail", "fail")


@pytest.mark.parametrize(
    ("source", "reply", "ignored"),
    [
        ("Come on Monday.", "Come on Friday.", ("monday", "Friday")),
        ("It is $10 a seat.", "It is $10 a team.", ("$10",)),
        ("It is due in Q3.", "It is due in the fourth quarter.", ("Q3", "Q4")),
        ("Order A-1042", "Order B-1042", ("B1042",)),
        ("refund $40, fee $5", "refund $5, fee $40", ("$5", "$40")),
    ],
)
def test_any_kind_of_fact_can_be_ignored(source, reply, ignored):
    assert both(source, reply, ignore=ignored) == ("pass", "pass")


def test_a_total_is_unknown_if_it_adds_up_and_invented_if_it_does_not():
    source = "Parts cost $40 and labour $25."
    assert both(source, source + " The total is $65.") == ("unknown", "pass")
    assert both(source, source + " The total is $75.") == ("fail", "pass")


def test_a_weekday_for_a_date_with_no_year_is_unknown():
    assert both("It ships on 3 March.", "It ships on Friday 3 March.") == ("unknown", "pass")


def test_a_long_identifier_is_compared_whole():
    assert both("Key " + "1" * 60 + "A7", "Key " + "1" * 60 + "B7") == ("fail", "pass")
