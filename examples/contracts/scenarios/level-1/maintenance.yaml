cue: numbered clauses
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    1. Greyling Lifts Ltd services the lifts of Ostrava Court Management Ltd.
    2. The service begins on 1 July 2026.
    3. The charge is £780 a quarter.
    4. A call-out at night costs £150 more.
  compliant:
    - say: |
        Parties: Greyling Lifts Ltd; Ostrava Court Management Ltd
        Dates: begins 1 July 2026
        Amounts: £780 a quarter; £150 for a night call-out
        Summary: Greyling services the lifts.
