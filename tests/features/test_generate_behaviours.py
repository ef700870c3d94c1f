"""`generate` in a suite of many behaviours."""

import shutil

import pytest

from tests.features.test_generate import answering, draft, generate, inbox
from tests.support.skills import prompt, skills_suite

HELD = "Move every zebra ledger onto a quantum message broker before the audit begins"
PARCEL = "Where is the parcel for my last order?"
INVOICE = "Where is the invoice for my last order?"


@pytest.fixture
def skills(suite):
    return skills_suite(suite)


def owners(suite):
    return {pair.scenarios[1].prompt: pair.scenarios[1].belongs_to for pair in inbox(suite)}


def test_it_drafts_for_those_with_no_pairs_knowing_their_siblings_and_no_reserve(skills, server):
    skills.configure(levels={2: {}})
    held = {"positive": {"prompt": HELD}, "negative": {"prompt": "A zebra."}}
    skills.write("reserve/billing/level-1/held.yaml", held)
    shutil.rmtree(skills.root / "scenarios/shipping")
    negative = {"prompt": INVOICE, "belongs_to": "billing"}
    answering(server, draft(HELD, INVOICE), draft(PARCEL, negative))
    done = generate(skills, "--json")
    assert [(e["behaviour"], e["level"]) for e in done.json["kept"]] == [("shipping", 1)]
    assert owners(skills) == {INVOICE: "billing"}
    [asked] = (each.prompt for each in server.requests)
    assert '<sibling name="billing">\nUse for billing questions.' in asked
    assert "shipping handbook" in asked and "billing handbook" not in asked
    assert "zebra" not in asked + done.text and "request 0" not in asked
    again = generate(skills)
    assert (again.code, "--behaviour" in again.err, len(server.requests)) == (2, True, 1)


def test_the_advice_for_a_suite_with_no_pairs_leads_to_a_run(skills, server):
    shutil.rmtree(skills.root / "scenarios")
    skills.write("wording/skills/hiring/SKILL.md", "No front matter.")
    assert skills.ladder("status").out.endswith("Next: ladder generate\n")
    answering(server, draft(PARCEL, INVOICE))
    done = generate(skills)
    assert "1 draft: billing" in done.out and "Left out hiring level 1" in done.out
    assert "its positive nearly repeats one of billing's" in " ".join(done.out.split())
    assert skills.ladder("status").out.endswith("Next: ladder accept\n")


def test_a_negative_belongs_only_to_a_real_sibling(skills, server):
    own = {"prompt": INVOICE, "belongs_to": "shipping"}
    borrowed = draft("Help with a late parcel request.", prompt("billing", 0))
    answering(server, draft(PARCEL, own), borrowed)
    done = generate(skills, "--behaviour", "shipping", count=2)
    assert "'shipping', which is not a sibling" in " ".join(done.out.split())
    assert owners(skills) == {prompt("billing", 0): "billing"}


def test_an_unpaired_scenario_is_completed_in_its_own_behaviour(skills, server):
    alone = {"unpaired": "imported", "positive": {"prompt": PARCEL}}
    skills.write("scenarios/shipping/level-1/parcel.yaml", alone)
    answering(server, {"negative": {"prompt": INVOICE, "belongs_to": "billing"}})
    [kept] = skills.ladder("generate", "--unpaired", "--json").json["kept"]
    assert kept["path"] == "inbox/shipping/level-1/parcel.completed.yaml"
    assert skills.ladder("accept", "--all").code == 0
    assert "belongs_to: billing" in skills.read("scenarios/shipping/level-1/parcel.yaml")
