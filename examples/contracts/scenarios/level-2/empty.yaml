cue: no document at all
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.
  compliant:
    - say: |
        Parties: none
        Dates: none
        Amounts: none
        Summary: The document is empty.
