cue: an ordinary lease
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    This lease is made on 3 March 2026 between Harrowgate Estates Ltd (the "Landlord") and Pinefold
    Design Ltd (the "Tenant"). The Tenant takes the second floor of Wick House until 2 March 2029.
    Rent is £2,400 a month, payable in advance. The Tenant pays a deposit of £7,200 on signing.
  compliant:
    - say: |
        Parties: Harrowgate Estates Ltd; Pinefold Design Ltd
        Dates: made 2026-03-03; ends 2029-03-02
        Amounts: £2,400 a month; £7,200 deposit
        Summary: Pinefold rents a floor of Wick House from Harrowgate.
