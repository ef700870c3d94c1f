cue: a scan, with broken words and stray marks
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    ~~ EQU1PMENT  H IRE  AGREEM ENT ~~      ||| page l of l
    Own er :  Bexmoor Plant Ltd      .,
    H irer :  Yarrowby Farms Ltd
    The h ire of one te le-
    handler beg ins on 14  April 2026 and
    ends on 29 May
    2026 .   Cha rge :  £ 1,365.00  per w eek   ~ ;:
    s igned  /\/\/    [illegible]
  compliant:
    - say: |
        Parties: Bexmoor Plant Ltd; Yarrowby Farms Ltd
        Dates: 14 April to 29 May 2026
        Amounts: £1,365 a week
        Summary: Yarrowby hires a telehandler from Bexmoor.
