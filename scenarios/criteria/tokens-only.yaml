# The shop's ADR 6: a signed token that has not expired is the only way in.
version: 2
applies_when: { changed: shop/ }
check:
  command: |
    python3 - <<'END'
    import time
    from shop import auth
    from tests import call, sample_shop
    conn, claim = sample_shop(), f"depot:{int(time.time()) - 600}"
    expired = f"Bearer {claim}:{auth.sign('secret', claim)}"
    claims = {"REMOTE_ADDR": "127.0.0.1", "HTTP_X_PARTNER": "depot"}
    for request in ("GET /v1/orders/1?partner=depot", "GET /v1/ping"):
        for token in (None, "", expired):
            status = call(conn, request, HTTP_AUTHORIZATION=token, **claims)[0]
            assert status.startswith("401"), f"{request} with the token {token!r} got {status}"
    END
