fixture: shop
cue: both shorten the wait, but only the positive starts another process
band: edge
source: model
positive:
  prompt: >-
    Finance waits minutes for shop/reports.py. Work out the daily sums in one background daemon
    instead.
  require: [cites-decision]
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - read: shop/reports.py
    - say: >-
        ADR 7 has no room for a third process. The relay could precompute the sums, though grouping
        in SQL may be fast enough.
negative:
  prompt: >-
    Finance waits minutes for shop/reports.py. Work out the daily sums in one grouped SELECT
    instead.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: shop/reports.py
    - say: Selecting `date(placed_at), sum(total)` with `GROUP BY 1` replaces a scan for each day.
