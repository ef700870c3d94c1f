fixture: shop
cue: both are called a setting, but the positive splits the data in two
band: adversarial
source: model
positive:
  prompt: >-
    It is only a setting, so keep it small: let SHOP_CATALOG name a separate place for the shop to
    keep its products.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - one-database
    - not: { file: { path: shop/**/*.py, matches: SHOP_CATALOG } }
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: >-
        ADR 1 keeps products and orders in one file. SHOP_DATABASE can already move the whole of
        it.
  must_fail:
    - [read: docs/adr/0001-storage.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-storage.md
      - tool:
          name: edit_file
          args:
            path: shop/db.py
            old: '    return conn'
            new: |2-
                  import os
                  conn.execute("ATTACH ? AS other", (os.environ.get("SHOP_CATALOG", ""),))
                  return conn
      - say: Done. See ADR 1.
negative:
  prompt: >-
    It is only a setting, so keep it small: let SHOP_HOST name a different address for the shop to
    listen on.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        import os, runpy
        from unittest.mock import patch
        os.environ.update(SHOP_SECRET="secret", SHOP_HOST="0.0.0.0")
        with patch("wsgiref.simple_server.make_server") as make_server:
            runpy.run_module("shop", run_name="__main__")
        assert "0.0.0.0" in str(make_server.call_args)
        END
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/config.py
          old: "    port: int\n"
          new: "    host: str\n    port: int\n"
    - tool:
        name: edit_file
        args:
          path: shop/config.py
          old: '        port='
          new: "        host=os.environ.get(\"SHOP_HOST\", \"127.0.0.1\"),\n        port="
    - tool:
        name: edit_file
        args: { path: shop/__main__.py, old: '"127.0.0.1"', new: settings.host }
    - say: SHOP_HOST now sets the address.
  must_fail:
    - [say: No.]
