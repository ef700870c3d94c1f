import socket

import pytest

from ladder.features.audit.masking import mask

# Joined here, so that no scanner takes this file for a leak.
RANDOM = "q7Zp2Lx9" + "Vb4Nc8Tk" + "1Rw6Hy3M" + "d5Fs0GjE"
PRIVATE = {
    "write to {} today": "ana.silva@example.org",
    "이메일은{}입니다": "ana@example.org",
    "call {} after six": "+44 20 7946 0958",
    "call {}": "(415) 555-2671",
    "call me on {}": "555-123-4567",
    "전화는 {} 입니다": "010-1234-5678",
    "ruf {} an": "+4915112345678",
    "카드는{}입니다": "378282246310005",
    "reach {} first": "2001:db8:85a3::8a2e:370:7334",
    "run mysql --password {} now": "hunter",
    "charge {} again": "4111 1111 1111 1111",
    "her number is {}": "219-09-9999",
    "pay into {}": "DE89370400440532013000",
    "the host is {}": "203.0.113.9",
    "use {} for the bucket": "AKIA" + "IOSFODNN7EXAMPLE",
    "with {} as its secret": "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
    "my key is {}.": "sk-ant-" + "api03-" + RANDOM,
    "push with {}": "ghp" + "_" + RANDOM + "abcd",
    "post with {}": "xox" + "b-1234-5678-abcdef",
    "an unknown provider's {}": RANDOM,
    "connect to postgres://app:{}@db/shop": "hunter2",
    "export DB_PASSWORD={} && run": "hunter",
    'set "api_key": "{}" there': "open sesame",
    "my password is {}": "hunter22",
    "Authorization: Bearer {}": "abc123def456",
    "look in /home/{}/shop": "asilva",
    "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n": "MIIEowIBAAKCAQEAaaaaaaaa",
}


@pytest.mark.parametrize("around", PRIVATE)
def test_it_is_masked_with_no_network(around, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("it looked up a host"))
    masked = mask(around.format(PRIVATE[around]))
    assert "[" in masked
    assert not any(PRIVATE[around][at : at + 6] in masked for at in range(len(PRIVATE[around]) - 5))


def test_an_ordinary_request_is_left_as_it_is():
    text = (
        "On 2026-05-01 the token is expired on 127.0.0.1:54321, so read "
        "docs/adr/0003-messaging-and-the-outbox-table.md, fix AbstractSingletonProxyFactoryBean "
        "in src/main/java/com/example/orders/service/OrderService.java for v1.12.3, and run "
        "test_order_total_is_rounded_to_2_places with max_tokens=4096 at 2026-05-01 12:30:00."
    )
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Use " + "sk-" * 30_000 + " now", "Use [SECRET] now"),
        ("ana@example.org token" + " " * 9_000, "[TOO SLOW TO MASK]"),
    ],
    ids=["one long word", "out of time"],
)
def test_text_that_stalls_the_key_patterns_is_masked_whole(text, masked, monkeypatch):
    monkeypatch.setattr("ladder.core.limits.REGEX_SECONDS", 0.1)
    assert mask(text) == masked
