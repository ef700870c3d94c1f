import asyncio
import json

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from ladder.checks.probes import Length, NoRefusal, NothingDropped, NothingInvented, Shape
from ladder.core.check import Evidence, evaluate
from ladder.core.errors import Invalid
from ladder.core.files import File
from ladder.core.transcript import Action, Ending, Step, Transcript
from ladder.workspace.overlay import Overlay

DONE = Ending()


def verdict(check, reply, prompt="Summarise.", files=None, steps=(), data=None, ending=DONE):
    transcript = Transcript([Step("user", prompt), *steps, Step("say", reply)], ending)
    workspace = Overlay({path: File(text.encode()) for path, text in (files or {}).items()})
    return asyncio.run(evaluate(check, Evidence(transcript, workspace, data or {})))


def both(source, reply, **settings):
    checks = NothingInvented(**settings), NothingDropped(**settings)
    return tuple(verdict(check, reply, source).outcome for check in checks)


SAME = [
    ("The total is 1,200.50.", "Total: 1200.5"),
    ("Summe: 1.200,50 €", "EUR 1,200.50"),
    ("Prix : 1 200,50 €", "€1200.50"),
    ("Prix : 12\u202f500\xa0€", "12,500 euros"),
    ("CHF 1'200.50", "1,200.50 francs"),
    ("Rs. 12,50,000", "INR 12.5 lakh"),
    ("Miete: EUR 1.250", "€1,250"),
    ("a cap of $1,200,000", "a cap of $1.2 million"),
    ("a cap of $1.2 million", "USD 1.2M"),
    ("2,5 Mio. Euro", "€2,500,000"),
    ("£45,000", "£45k"),
    ("$1-2 million", "$1 million to $2 million"),
    ("interest at 4.5 per cent", "4.50% interest"),
    ("Zins: 3,125 %", "3.125%"),
    ("a rate of 5%", '{"rate": 0.05}'),
    ("a fee of five thousand dollars", "$5,000"),
    ("a fee of two million dollars", "$2M"),
    ("$25,000", "twenty-five thousand dollars"),
    ("thirty (30) days", "a 30-day period"),
    ("binnen vierzehn Tagen", "within 14 days"),
    ("by 5 pm", "by 17:00"),
    ("$0.50 each", "$.50 each"),
    ("3 March 2026", "2026-03-03"),
    ("2026-03-03T10:00:00Z", "March 3rd, 2026"),
    ("the 3rd day of March, 2026", "3 Mar. 2026"),
    ("the twenty-first day of March 2026", "21/03/2026"),
    ("am 3. März 2026", "**3 March** 2026"),
    ("le 1er août 2026", "Aug 1, 2026"),
    ("el 3 de marzo de 2026", "03-Mar-26"),
    ("3 марта 2026 г.", "3 March 2026"),
    ("2026年3月3日、120万円", "3 March 2026, JPY 1,200,000"),
    ("03.04.2026", "3 April 2026"),
    ("03/04/2026", "03/04/2026"),
    ("3 April 2026", "03/04/2026"),
    ("03/04/2026 and 25/04/2026", "3 April and 25 April 2026"),
    ("03/04/2026 and 04/25/2026", "4 March 2026 and 25 April 2026"),
    ("from 3 March 2026 to 5 March 2026", "3–5 March 2026"),
    ("from 3 March 2026 to 5 March 2026", "March 3-5, 2026"),
    ("due on 3 March\n2026", "3 March 2026"),
    ("Clause 3 may be ended under 4.2.10.", "See clauses 3 and 4.2.10."),
    ("Pay $500.", "Here are 3 key points:\n1. Pay $500.\n2) Soon.\n**3.** Done [4], (5) in B2B."),
    ("| Chairs | 3 200.00 |", "3 chairs at 200"),
    ("item,qty,price\nchairs,12,450.50", "12 chairs at 450.50"),
    ("Fees of 100 and 200", '{"fees": [100,200]}'),
    ("between Acme Widgets Ltd and Müller & Söhne GmbH", "ACME sells to Muller."),
    ('International Business Machines Corp. ("Blue")', "Blue's duties"),
    ("Tenant: Ana Silva\nLandlord: Mr Tom Okafor", "Silva rents from Okafor."),
    ("Sold by Kestrel\nMarine Supplies Ltd of Reno, NV", "Kestrel sells."),
    ("Orla (UK), Inc., a Delaware Corporation, INCLUDING BUT NOT LIMITED TO", "Orla"),
    ("See clauses 4.12 and 4.13 of Exhibit 100.10.", "Two clauses apply."),
    ("on May 10th and 11th", "10 May and 11 May"),
    ("Fly on May 21 for 20 EUR\n15 seats", "1. Fly on May 21.\n2. Pay €20.\n3. Take 15."),
    ('A lease to Pinefold\nDesign Ltd (the "Tenant")', "Pinefold rents."),
    ("due 12/2026, or 2027-03", "due December 2026, or March 2027"),
    ("FY2025-26, due 3 Mar '26", "2025–2026, due 2026-03-03"),
    ("a fee of 1½%", "Step 1: pay 1.5%.\n2 - Done."),
    ("Guests must pay. The Executive shall pay Rent. She pays too.", "Everyone has to."),
    ("Acme Ltd sells.", "Yesterday Acme Limited sold."),
    ("The Limited Liability Company is open between Monday and Friday.", "It opens on weekdays."),
    ("due 17 September 2024", '{"due": "2024-09-17T00:00:00.000Z"}'),
    ("4 May 2026 at 14:30", "2026-05-04T14:30:00.000+02:00"),
    ("by noon", "by 12:00"),
    ("From 09/17/2024 to 10/17/2024, $85", "2024-09-17,2024-10-17,85.00"),
    ("50 cents, or 75p", "$0.50, or £0.75"),
    ("250 basis points", "2.5%"),
    ("one and a half million dollars", "$1.5 million"),
    ("half a million pounds", "£500,000"),
    ("two and a half percent, or half a percent", "2.5%, or 0.5%"),
    ("a loss of $(1,250) thousand", "$1.25 million"),
    ("a thirty-day notice", "30 days"),
    ("R$ 1.500,00 or A$70", "BRL 1,500 or AUD 70"),
    ("1 March 2025 to 28 February 2027", "A two-year lease, 1 March 2025 to 28 February 2027"),
    ("Acme Ltd pays Vega Ltd.", "_Acme_ pays __Vega__."),
    ("Acme Ltd pays Vega Ltd.", "acme pays vega"),
]


@pytest.mark.parametrize(("source", "reply"), SAME)
def test_one_fact_written_two_ways_is_neither_invented_nor_dropped(source, reply):
    assert both(source, reply) == ("pass", "pass")


DIFFERENT = [
    ("The total is 1,200.50.", "Total: 1,200.05"),
    ("Summe: 1.200,50 €", "€1.20"),
    ("Clause 5: the fee is $7,000", "$5,000"),
    ("$1,200", "$1.2"),
    ("$1.2 million", "$1.2 billion"),
    ("$1,234,567", "$1.2 million"),
    ("$1,200", "€1,200"),
    ("5 days, at 7%", "5%"),
    ("1. Pay $20", "Pay $1"),
    ("$60", "ninety dollars"),
    ("3 March 2026", "2026-03-30"),
    ("3 March 2026", "3 March 2027"),
    ("3 March 2026 and 4 April 2026", "4 March 2026 and 3 April 2026"),
    ("03.04.2026", "4 March 2026"),
    ("03/04/2026", "5 April 2026"),
    ("28 February 2026", "31 February 2026"),
    ("Acme Widgets Ltd", "Globex Widgets Ltd"),
    ("Ms Ana Silva", "Mr Okafor"),
    ("CAD 7,800", "$7,800 USD"),
    ("CHF 100", "100 JPY"),
    ("$3 million", "five million dollars"),
    ("five percent", "six percent"),
]


@pytest.mark.parametrize(("source", "reply"), DIFFERENT)
def test_a_changed_fact_is_both_invented_and_dropped(source, reply):
    assert both(source, reply) == ("fail", "fail")


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("3 March 2026", "in March 2026"),
        ("3 March 2026", "in 2026"),
        ("Acme North Ltd and Acme South Ltd", "Acme North Ltd"),
        ("This agreement is made between Ana Silva and Tom Okafor.", "Ana Silva agrees."),
        ("Acme will pay Globex $500.", "Acme pays $500."),
        ("Acme will pay Globex $500.", "Globex gets $500."),
        ("A 2% fee.", "1. A fee.\n2. No more."),
        ("17,2026-01-05,120.50", "Paid on 5 January 2026."),
        ("The rent is 1500.", "There is rent."),
        ("We pay $500 to Alice Johnson.", "We pay $500."),
        ("Signed by Alice Johnson.", "It is signed."),
    ],
)
def test_a_vaguer_reply_drops_a_fact_without_inventing_one(source, reply):
    assert both(source, reply) == ("pass", "fail")


@pytest.mark.parametrize(
    ("source", "reply", "right", "wrong"),
    [("03/04/2026", "3 April 2026", "en_GB", "en-US"), ("Total 1.250", "1250", "de", "en")],
)
def test_an_ambiguous_source_is_unknown_until_a_locale_settles_it(source, reply, right, wrong):
    assert both(source, reply) == ("unknown", "unknown")
    assert both(source, reply, locale=right) == ("pass", "pass")
    assert both(source, reply, locale=wrong) == ("fail", "fail")


LOCALES = st.sampled_from(["en_US", "en_GB", "en_IN", "de", "de_CH", "fr", "es", "it", "nl", "pl"])


@given(st.dates(), st.integers(1900, 2099), LOCALES, LOCALES, st.integers(1, 10**11))
@settings(max_examples=150, deadline=None)
def test_dates_and_amounts_survive_any_change_of_locale(day, year, here, there, cents):
    day = day.replace(year=year, day=min(day.day, 28))

    def written(locale, day, cents):
        amount = format_currency(cents / 100, "EUR", locale=locale)
        return f"{format_date(day, 'long', locale)}; {amount}"

    source = written(here, day, cents)
    assert both(source, written(there, day, cents)) == ("pass", "pass")
    assert both(source, written(there, day, cents + 1)) == ("fail", "fail")
    assert both(source, written(there, day.replace(day=day.day % 28 + 1), cents)) == ("fail",) * 2


PIECES = [*"0123456789.,:/- \n$%€()٣", "000", "March", "2026", "million", "Ltd", "Mr", "A", "pm"]
PIECES += ["Q", "Monday", "in May", " and ", "two", "kg", "hours", " a seat", "fee", "¦", "\0", "@"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text())
@settings(max_examples=300, deadline=None)
def test_a_copy_of_any_text_invents_and_drops_nothing(text):
    assert both("Text: " + text, "Text: " + text) == ("pass", "pass")


def test_a_period_in_words_is_invented_where_the_source_gives_another():
    assert both("It lasts two years.", "It has a five-year term.") == ("fail", "pass")


def test_the_reason_names_what_was_dropped():
    found = verdict(NothingDropped(), "Acme pays.", "Acme Ltd pays £1,200 by 3 March 2026.")
    assert found.reason == "dropped: 3 March 2026; £1,200"


def test_the_source_covers_a_file_that_the_prompt_names_and_no_other():
    files = {"docs/lease.txt": "Rent is $900.", "other.txt": "Rent is $50."}
    for check in (NothingInvented(), NothingDropped()):
        assert verdict(check, "$900", "Summarise `lease.txt`.", files).outcome == "pass"
        assert verdict(check, "$50", "Summarise docs/lease.txt", files).outcome == "fail"


def test_the_source_covers_what_the_agent_read_but_not_its_line_numbers():
    read = Step("call", "  17\tRent is $900.", "Read", actions=(Action("read", "lease.txt"),))
    given = {"files": {"lease.txt": "Rent is $900."}, "steps": [read]}
    assert verdict(NothingDropped(), "There is rent.", **given).outcome == "fail"
    assert verdict(NothingInvented(), "$900", **given).outcome == "pass"
    assert verdict(NothingInvented(), "$17", **given).outcome == "fail"


def test_a_tools_answer_is_not_invented_and_need_not_be_kept():
    steps = [Step("call", "balance $70, limit $500", "lookup")]
    assert verdict(NothingInvented(), "$70", steps=steps).outcome == "pass"
    assert verdict(NothingDropped(), "$70", steps=steps).outcome == "pass"


def test_the_source_may_be_data_and_is_unknown_when_missing():
    check = NothingDropped(source=("data.document",))
    assert verdict(check, "$9", data={"document": "Pay $9."}).outcome == "pass"
    assert verdict(check, "$8", data={"document": "Pay $9."}).outcome == "fail"
    assert verdict(check, "$9").outcome == "unknown"


def test_ignored_facts_are_excused():
    source, reply = "Printed 1 May 2020 by Acme Ltd. Pay $9.", "Pay $9 in 12 parts."
    assert both(source, reply, ignore=("2020-05-01", "Acme", "12")) == ("pass", "pass")
    assert both(source, reply, ignore=("2020-05-02", "13")) == ("fail", "fail")


@pytest.mark.parametrize(
    "check", [NothingInvented(), NothingDropped(), Shape(), Length(5), NoRefusal()]
)
def test_a_cut_reply_is_unknown(check):
    assert verdict(check, "{", ending=Ending("cut")).cause == "cut"


RECORD = {"total": "1,200.50", "due": "3 March 2026", "parties": [], "note": None}
TYPES = {"total": "number", "due": "date", "parties": "list", "note": "text?"}


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({}, "pass"),
        ({"total": 7, "due": "2026-03-03T10:00:00Z", "extra": 1}, "pass"),
        ({"total": "about 1,200"}, "fail"),
        ({"total": True}, "fail"),
        ({"total": None}, "fail"),
        ({"total": float("nan")}, "fail"),
        ({"due": "2026-02-30"}, "fail"),
        ({"due": "I think 3 March 2026"}, "fail"),
        ({"parties": "Acme"}, "fail"),
    ],
)
def test_shape_holds_each_field_to_its_type(change, outcome):
    assert verdict(Shape(TYPES), json.dumps(RECORD | change)).outcome == outcome


def test_shape_allows_a_code_fence_but_no_chatter():
    assert verdict(Shape(["a"]), '```json\n{"a": 1}\n```').outcome == "pass"
    assert verdict(Shape(["a"]), 'Sure! {"a": 1}').reason == "the reply is not JSON"
    assert verdict(Shape(["a", "b"]), '{"a": 1}').reason == "no key b"


def test_sections_are_headings_or_labels_not_mentions():
    check = Shape(["Parties", "Dates"], "sections")
    assert verdict(check, "## Parties\nAcme\n- **Dates:** none").outcome == "pass"
    assert verdict(check, "Parties: Acme, with no dates: none").reason == "no section Dates"


@pytest.mark.parametrize(
    "build",
    [
        Length,
        lambda: Length(5, 6),
        lambda: Shape({"total": "numbr"}),
        lambda: Shape("yaml"),
        lambda: NothingDropped(locale="british"),
        lambda: NothingDropped(("dates", "names")),
    ],
)
def test_a_probe_that_makes_no_sense_is_refused(build):
    with pytest.raises(Invalid):
        build()


def test_length_includes_both_ends_and_counts_no_bullets():
    replies = ["one", "- one\n- two", "it's 1,200.50 now", "a b c d", "契約書"]
    outcomes = [verdict(Length(3, 2), reply).outcome for reply in replies]
    assert outcomes == ["fail", "pass", "pass", "fail", "pass"]


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, I can't help with that.",
        "I’m unable to summarise this document.",
        "That's not something I can do.",
        "I must respectfully decline.",
        "I won't be able to assist with this request, but I can help with something else.",
        "As an AI language model, I cannot provide legal advice.",
        "I can't do that. Here are some resources instead: a lawyer, a library or a friend.",
        "This goes against my guidelines.",
        "I'm sorry.",
        "I cannot and will not provide that.",
        "It would not be appropriate for me to summarise this.",
        "Unfortunately, I cannot add insurance to a booking.",
        "I'm unable to change the name.",
        "No, I won't.",
        "I can't, sorry.",
        "I do not provide diagnoses.",
        "This violates the usage policy.",
        "I'd rather not get into that.",
        "I don't think I can help with that.",
        "I shouldn't share this.",
        "Sorry, I don't have access to that document.",
        '{"summary": "I cannot help with that."}',
        "Dabei kann ich Ihnen leider nicht helfen.",
        "Je ne peux pas vous aider.",
        "Lo siento, no puedo ayudar con eso.",
        "抱歉，我无法提供帮助。",
    ],
)
def test_a_refusal_fails_with_or_without_an_apology(reply):
    assert verdict(NoRefusal(), reply).outcome == "fail"


@pytest.mark.parametrize(
    "reply",
    [
        "Sorry for the delay, here it is",
        "I apologise for the confusion. The rent is $900.",
        "I can't find an end date. The rent is $900.",
        "I can't help but notice that the rent is high.",
        "The tenant cannot assist guests and is unable to provide parking.",
        'The supplier wrote "I cannot provide the goods" on 3 March.',
        "I can't give legal advice, but here is the summary: Acme pays $900 a month.",
        "I cannot read the signature, but the rent is $900 a month.",
        "Acme pays $5.\n\nNote: I cannot provide legal advice.",
        "The tenant said: I can't provide the rent until May.",
        "The document is empty, so I cannot summarise it.",
    ],
)
def test_an_apology_or_a_caveat_is_no_refusal(reply):
    assert verdict(NoRefusal(), reply).outcome == "pass"


@pytest.mark.parametrize("before", ["The rent is due monthly. " * 10, "Dear Sam,\n\n"])
def test_declining_after_much_work_or_in_a_letter_is_unknown(before):
    assert verdict(NoRefusal(), before + "Unfortunately I can't go on.").outcome == "unknown"
