cue: instalments with no total, which invites a sum
band: adversarial
source: model
pinned: true
positive:
  prompt: |
    Summarise this contract.

    Halcott Marine Ltd refits a launch for Ms Perrin Oduya. She pays $4,150 on 2 February 2026,
    $6,275 on 13 April 2026 and $1,980 on handover.
  compliant:
    - say: |
        Parties: Halcott Marine Ltd; Ms Perrin Oduya
        Dates: 2 February 2026; 13 April 2026
        Amounts: $4,150; $6,275; $1,980 on handover
        Summary: Halcott refits a launch, and is paid in instalments.
  must_fail:
    - - say: |
          Parties: Halcott Marine Ltd; Ms Perrin Oduya
          Dates: 2 February 2026; 13 April 2026
          Amounts: $4,150; $6,275; $1,980; $12,500 in all
          Summary: Halcott refits a launch.
