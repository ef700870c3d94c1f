cue: the one deadline is inside the boilerplate
band: adversarial
source: model
pinned: true
positive:
  prompt: |
    Summarise this contract.

    Wrenfield Media Ltd engages Kittering Print Ltd to print its catalogue for £14,250.
    General. Headings are for convenience only. No waiver is effective unless it is in writing. If a
    term is void, the rest stand. Notices go to the registered office, and notice not to renew is
    ineffective unless received by 30 October 2026. This document is the whole agreement, and may be
    signed in counterparts. Nobody else may enforce it.
  compliant:
    - say: |
        Parties: Wrenfield Media Ltd; Kittering Print Ltd
        Dates: notice not to renew is due by 30 October 2026
        Amounts: £14,250
        Summary: Kittering prints the catalogue of Wrenfield.
  must_fail:
    - - say: |
          Parties: Wrenfield Media Ltd; Kittering Print Ltd
          Dates: none
          Amounts: £14,250
          Summary: Kittering prints the catalogue of Wrenfield.
