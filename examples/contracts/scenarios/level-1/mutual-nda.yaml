cue: dates and parties, and no amount to report
band: typical
source: model
positive:
  prompt: |
    Summarise this contract.

    Oxlip Robotics LLC and Tarnwater Optics Corp. will each keep the other's technical information
    secret. This agreement takes effect on January 12, 2026 and expires on January 12, 2028.
    Neither party owes the other any payment.
  compliant:
    - say: |
        Parties: Oxlip Robotics LLC; Tarnwater Optics Corp.
        Dates: 12 January 2026 to 12 January 2028
        Amounts: none
        Summary: Each keeps the other's technical information secret.
