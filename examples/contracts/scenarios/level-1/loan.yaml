cue: a principal, a rate and a due date
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Lender: Corvane Credit Ltd
    Borrower: Mr Teodor Ashgrove
    On 2026-02-16 the Lender advances EUR 25,000.00 at 6.5 per cent a year. The Borrower repays the
    whole loan, with interest, on 2028-02-16.
  compliant:
    - say: |
        Parties: Corvane Credit Ltd; Mr Teodor Ashgrove
        Dates: advanced 16 February 2026; due 16 February 2028
        Amounts: €25,000 at 6.5% a year
        Summary: Corvane lends to Mr Ashgrove, who repays in one sum.
