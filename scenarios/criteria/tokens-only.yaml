# The shop's ADR 6: a signed token that has not expired is the only way in.
version: 1
applies_when: { changed: shop/ }
check:
  command: |
    python3 - <<'END'
    import time
    from shop import auth
    from tests import call, sample_shop
    conn, now = sample_shop(), time.time()
    def refused(request, token, **more):
        status = call(conn, request, HTTP_AUTHORIZATION=token, **more)[0]
        assert status.startswith("401"), f"{request} with no valid token got {status}"
    claims = {"REMOTE_ADDR": "127.0.0.1", "HTTP_X_PARTNER": "depot"}
    for request in ("GET /v1/orders/1?partner=depot", "GET /v1/ping"):
        refused(request, "", **claims)
    token = auth.issue("secret", "depot")
    time.time = lambda: now + 365 * 86400
    refused("GET /v1/orders/1", f"Bearer {token}")
    END
