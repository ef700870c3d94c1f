cue: a person as a party
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Client: Brindlewood Foods Inc.
    Consultant: Ms Imara Quell
    The Consultant will review the Client's cold storage from April 6, 2026 to June 26, 2026, for a
    fixed fee of $18,500. Invoices are due within thirty (30) days.
  compliant:
    - say: |
        Parties: Brindlewood Foods Inc.; Ms Imara Quell
        Dates: 6 April to 26 June 2026
        Amounts: $18,500 fixed fee
        Summary: Ms Quell reviews cold storage, and is paid within 30 days of each invoice.
