cue: a table with its total typed in the wrong column
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    Order from Lanthorn Cafes Ltd to Mossgiel Roasters Ltd, for delivery on 23/11/2026.

    | Item           | Quantity | Price   |
    |----------------|----------|---------|
    | Espresso beans | 40       | £920.00 |
    | Filter beans   | 15       | £280.50 |
    | Total          | 1,200.50 |         |
  compliant:
    - say: |
        Parties: Lanthorn Cafes Ltd; Mossgiel Roasters Ltd
        Dates: delivery on 23 November 2026
        Amounts: £920 for espresso beans; £280.50 for filter beans; £1,200.50 in all
        Summary: Lanthorn orders coffee beans from Mossgiel.
