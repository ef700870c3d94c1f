"""What the environment holds for a provider is not sent to a tier's own `base_url`."""

import pytest

KEY, FOR_PROVIDER = "dummy-gateway-key", "meant-for-the-provider"


@pytest.mark.parametrize(
    ("provider", "header", "value"),
    [("openai", "authorization", f"Bearer {KEY}"), ("anthropic", "x-api-key", KEY)],
)
def test_a_named_key_goes_alone(suite, server, monkeypatch, provider, header, value):
    monkeypatch.setenv("GATEWAY", KEY)
    custom = "\n".join(f"{name}: {FOR_PROVIDER}" for name in ("X-Team", "Authorization", header))
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", custom)
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, FOR_PROVIDER)
    suite.tier(**server.tier(provider, api_key_env="GATEWAY"))

    assert suite.run().code == 0
    assert FOR_PROVIDER not in str(server.requests)
    sent = server.requests[-1].headers.items()
    assert [(name.lower(), each) for name, each in sent if KEY in each] == [(header, value)]
