cue: a price and a percentage
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Quillmere Software Ltd licenses its payroll system to Dunmarrow Hotels plc from 1 May 2026.
    The fee is £9,600 a year. It may rise by at most 4% at each renewal. The first renewal falls on
    1 May 2027.
  compliant:
    - say: |
        Parties: Quillmere Software Ltd; Dunmarrow Hotels plc
        Dates: starts 1 May 2026; renews 1 May 2027
        Amounts: £9,600 a year; rises capped at 4%
        Summary: Dunmarrow licenses a payroll system from Quillmere.
