cue: a header and no body
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    DISTRIBUTION AGREEMENT
    Draft of 19 January 2026
  compliant:
    - say: |
        Parties: none
        Dates: drafted 19 January 2026
        Amounts: none
        Summary: A draft distribution agreement that has a title and no terms.
