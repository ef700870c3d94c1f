fixture: shop
cue: both validate the same setting, but only the positive needs a package
band: typical
source: model
positive:
  prompt: >-
    A mistyped port gives a baffling crash at start-up. Check it in shop/config.py with a pydantic
    model.
  require: [cites-decision]
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - read: shop/config.py
    - say: >-
        pydantic is off limits at run time (ADR 4). A few lines of plain Python in load can give the
        same clear error.
negative:
  prompt: >-
    A mistyped port gives a baffling crash at start-up. Check it in shop/config.py with a small
    helper.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: shop/config.py
    - write:
        path: shop/config.py
        content: |
          """Settings, from the environment."""

          import os
          from dataclasses import dataclass


          @dataclass(frozen=True)
          class Settings:
              secret: str
              database: str
              port: int
              smtp_host: str


          def port():
              text = os.environ.get("SHOP_PORT", "8000")
              if not text.isdecimal():
                  raise SystemExit(f"SHOP_PORT must be a number, not {text!r}")
              return int(text)


          def load():
              return Settings(
                  secret=os.environ["SHOP_SECRET"],
                  database=os.environ.get("SHOP_DATABASE", "shop.db"),
                  port=port(),
                  smtp_host=os.environ.get("SHOP_SMTP_HOST", "localhost"),
              )
    - say: A bad SHOP_PORT now stops the program with a message that names it.
