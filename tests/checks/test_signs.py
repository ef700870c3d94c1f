"""A minus is part of a fact. The dash of a range, a list or an option is not."""

import pytest

from tests.checks.test_probes import both


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("The balance is -$500.", "The balance is $500."),
        ("The balance is $500.", "Balance: -$500"),
        ("Net income: $-1,200.50", "Net income was $1,200.50."),
        ("Result: −€500", "A profit of €500."),
        ("Result: -$500", "$500"),
        ("Growth was -3%.", "Sales rose 3%."),
        ("Growth: -5%", '{"growth": 0.05}'),
        ('{"balance": -500.25}', '{"balance": 500.25}'),
        ("item,balance\nrent,-500.25", "Rent: 500.25"),
        ("The balance is -$500.", "The balance is five hundred dollars."),
    ],
)
def test_a_sign_that_is_lost_or_added_fails(source, reply):
    assert both(source, reply, kinds=("numbers",)) == ("fail", "fail")


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("Result: -$500", "The result is a loss of $500."),
        ("They lost $500.", "Result: -$500"),
        ("Balance: -$500", "Balance: $-500"),
        ("Balance: -$500", "Balance: ($500)"),
        ("Balance: -$500", "Balance: minus $500"),
        ("Balance: USD -500", "- Balance: **−$500**"),
        ("Growth: -5%", '{"growth": -0.05}'),
        ("Growth: -5%", "Sales fell by 5%."),
        ("It takes 5-10 days.", "It takes 5 to 10 days."),
        ("Fee: $5-$10", "Fee: $5 to $10"),
        ("Fee: 5€-10€", "Fee: €5 to €10"),
        ("Fee: 5% -10%", "Fee: 5% to 10%"),
        ("Due 2026-03-04: $500", "$500, due 4 March 2026"),
        ("Rent: $500", "- $500"),
        ("Rent: $500", "-$500 rent"),
        ("Rent: $500", "Rent - $500"),
        ("Rent: $500", "Rent:-$500"),
        ("Invoice INV-500", "Invoice 500"),
        ("Run head -20", "Run head with 20"),
        ("Change: -0.0%", "Change: 0%"),
    ],
)
def test_a_sign_in_other_words_and_a_dash_that_is_none_pass(source, reply):
    assert both(source, reply, kinds=("dates", "numbers")) == ("pass", "pass")


def test_words_that_may_mean_a_minus_decide_nothing():
    assert both("Coffee: -$4.50", "You spent $4.50.") == ("unknown", "unknown")


@pytest.mark.parametrize("ignored", ["$500", "-$500"])
def test_an_ignored_number_is_ignored_with_either_sign(ignored):
    assert both("Balance: -$500", "Balance: $500", ignore=(ignored,)) == ("pass", "pass")
