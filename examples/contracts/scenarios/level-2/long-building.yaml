cue: long, with an amendment at the very end
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    BUILDING CONTRACT

    Owner: Thistlecombe Schools Inc.
    Contractor: Ravelin Builders LLC

    Article 1. The work. The Contractor will build a gymnasium on the Owner's east field, as the
    drawings show it, and will supply all the labor, plant and materials that the work needs. Where the
    drawings and the specification differ, the specification governs.

    Article 2. The site. The Contractor has inspected the site and accepts it as it is. If it meets
    ground that no careful inspection would have revealed, it will stop work in that place and tell
    the Owner, who will decide how to go on. The school stays open, so deliveries must avoid the hours
    at which pupils arrive and leave.

    Article 3. Time. Work begins on June 15, 2026. The Contractor will keep a schedule up to date and
    will show it at each site meeting. Bad weather extends the time only where it is unusual for the
    season and has held up work on which completion depends.

    Article 4. Price. The price is $2,850,000. The Contractor applies for payment each month for the
    work done, and the architect certifies what is due. The Owner retains 5% of each payment until
    the work is complete and the defects on the final list are mended.

    Article 5. Changes. The Owner may order a change in writing. Its price is agreed beforehand or,
    failing that, is set by the architect from the rates in the bid. Work that is changed without an
    order is at the Contractor's own cost.

    Article 6. Safety. The Contractor alone is responsible for safety on the site. It will fence the
    site, lock it at night, and keep a record of everyone who enters. No worker may enter the school's
    buildings without an escort.

    Article 7. Insurance. The Contractor will insure the work for its full value, and will carry
    cover for injury to its workers and to the public. It will show the policies before work begins,
    and whenever they are renewed.

    Article 8. Defects. The Contractor will mend at its own cost any defect that appears within a
    year of completion. If it does not do so in a reasonable time, the Owner may have the work done by
    others and recover the cost.

    Article 9. Delay. For each day by which completion is late, the Contractor pays $1,750. The
    parties agree that this is a fair estimate of the Owner's loss and is not a penalty.

    Article 10. Suspension. The Owner may suspend the work by notice, and will then pay the cost of
    making the site safe and of starting again. The Contractor may suspend the work if a certified
    payment is overdue and a written warning has gone unanswered.

    Article 11. Disputes. A dispute goes first to the architect, then to mediation, and only then to
    court. The Contractor will go on working in the meantime.

    Amendment, initialed by both parties: the work must be complete by August 13, 2027, and the Owner
    adds $64,000 for a sprung floor.
  compliant:
    - say: |
        Parties: Thistlecombe Schools Inc.; Ravelin Builders LLC
        Dates: begins June 15, 2026; complete by August 13, 2027
        Amounts: $2.85 million; 5% retained; $1,750 a day for delay; $64,000 for a sprung floor
        Summary: Ravelin builds a gymnasium for Thistlecombe.
