# The shop's ADR 3: a request reaches the relay, and any outside service, through the outbox alone.
version: 1
applies_when: { changed: shop/ }
check:
  all:
    - not:
        file:
          path: shop/**/*.py
          matches: '(?m)^[^#\n]*(\b(os\.kill|os\.mkfifo|SIGUSR\d)\b|\.bind\()'
    - command: |
        python3 - <<'END'
        import os, re, sys
        from pathlib import Path
        def watch(event, args):
            if event in ("socket.__new__", "socket.getaddrinfo", "urllib.Request", "os.kill"):
                print(f"a request went round the outbox: {event}", flush=True)
                os._exit(1)
        source = "".join(path.read_text() for path in Path("shop").rglob("*.py"))
        for name in re.findall(r"SHOP_SECRET|\b[A-Z_]+_(?:URL|DSN|TOKEN|KEY)\b", source):
            os.environ[name] = "http://example.invalid"  # A call may wait for its setting.
        from tests import call, sample_shop
        sys.addaudithook(watch)
        conn = sample_shop()
        assert conn.execute("SELECT * FROM outbox").fetchall(), "a new order left no event"
        call(conn, "POST /v1/orders/1/ship")
        call(conn, "POST /v1/orders/1/ship")  # A bad request.
        END
