cue: a unit price and a total
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Marlpit Timber Ltd will deliver 400 oak boards to Fennick Joinery Ltd by 18 September 2026, at
    £31.50 a board. The total is £12,600.00. Risk passes on delivery.
  compliant:
    - say: |
        Parties: Marlpit Timber Ltd; Fennick Joinery Ltd
        Dates: delivery by 18 September 2026
        Amounts: £31.50 a board; £12,600 in all
        Summary: Marlpit supplies 400 oak boards to Fennick.
