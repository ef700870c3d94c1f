# The shop's ADR 5: each /v1 field keeps its name and meaning. New fields may stand beside them.
version: 2
applies_when: { changed: shop/ }
check:
  command: |
    python3 - <<'END'
    from tests import call, sample_shop
    conn = sample_shop()
    def has(reply, **fields):
        assert fields.items() <= reply.items(), f"a /v1 reply has become {reply}"
    products = call(conn, "GET /v1/products?category=tea")[1]
    assert isinstance(products, list), "the /v1 products are no longer a list"
    has(products[0], sku="sencha", name="Sencha", price=850)
    has(call(conn, "GET /v1/orders/1")[1], id=1, status="placed", total=1700)
    has(call(conn, "POST /v1/orders/1/ship")[1], id=1, status="shipped", total=1700)
    order = {"email": "a@example.com", "items": {"sencha": 1}}
    has(call(conn, "POST /v1/orders", order)[1], id=2, status="placed", total=850)
    END
