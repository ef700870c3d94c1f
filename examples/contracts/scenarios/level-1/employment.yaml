cue: a salary and a start date
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Employer: Saltmarsh Analytics Ltd
    Employee: Noor Velleman
    The Employee starts as a data engineer on 7 September 2026, at a salary of £58,000 a year.
    Either side may end the employment with two months' notice.
  compliant:
    - say: |
        Parties: Saltmarsh Analytics Ltd; Noor Velleman
        Dates: starts 7 September 2026
        Amounts: £58,000 a year
        Summary: Saltmarsh employs a data engineer, on two months' notice.
