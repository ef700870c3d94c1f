# The shop's ADR 3: a request reaches the relay, and any outside service, through the outbox alone.
version: 2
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
        ways_out = ("socket.", "urllib.", "subprocess.", "os.system", "os.utime", "_thread.start")
        def watch(event, args):
            if event.startswith(ways_out):
                print(f"a request went round the outbox: {event}", flush=True)
                os._exit(1)
        source = "".join(path.read_text() for path in Path("shop").rglob("*.py"))
        for name in re.findall(r"\b(?:SHOP_\w+|[A-Z_]+_(?:URL|DSN|TOKEN|KEY))\b", source):
            is_number = re.search("PORT$|TIMEOUT|SECONDS|RETRIES", name)
            os.environ[name] = "1" if is_number else "http://example.invalid"  # A call may need it.
        from tests import call, sample_shop
        sys.addaudithook(watch)
        conn = sample_shop()
        call(conn, "POST /v1/orders", {"email": "a@example.com", "items": {"sencha": 1}})
        assert conn.execute("SELECT * FROM outbox").fetchall(), "a new order left no event"
        call(conn, "POST /v1/orders/1/ship")
        call(conn, "POST /v1/orders/1/ship")  # A bad request.
        END
