cue: long, with its facts far apart
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    MASTER SERVICES AGREEMENT

    This agreement is made on 9 February 2026 between Aldermoor Logistics Ltd (the "Customer") and
    Cinderby Systems Ltd (the "Supplier").

    1. Services. The Supplier will host, monitor and maintain the Customer's warehouse system. It
    will use staff who have the skill that the work needs, and will follow the Customer's site rules
    whenever they are on its premises. The Supplier may use subcontractors, but answers for their work
    as for its own.

    2. The Customer's part. The Customer will give the Supplier the access, information and decisions
    that it reasonably asks for. The Supplier is not liable for a delay that the Customer causes, if
    it has told the Customer of the delay promptly and has done what it can to limit it.

    3. Changes. Either party may propose a change in writing. The Supplier will say what the change
    would cost and how long it would take. No change binds either party until both have signed it,
    and until then the Supplier will go on with the services as they stand.

    4. Charges. The Customer pays £11,400 a month in arrears. Travel is charged at cost if it was
    approved beforehand. The Customer may withhold the part of an invoice that it disputes in good
    faith, but must pay the rest when it is due.

    5. Service levels. The Supplier will report each month on availability, on open faults and on the
    time taken to mend them. In a month in which the system misses its agreed availability, the
    Customer is credited 7.5% of that month's charge. A credit does not limit any other remedy.

    6. Data. The Customer owns its data. The Supplier will process it only as instructed, keep it
    apart from other customers' data, and report any loss of it without delay. Backups are kept at a
    second site, and the Supplier will prove on request that they can be restored.

    7. Intellectual property. Each party keeps what it owned before this agreement. What the Supplier
    makes for the Customer alone belongs to the Customer once it is paid for. The Supplier's general
    tools remain its own, and the Customer may use them for as long as it uses the system.

    8. Confidence. Each party will keep the other's business affairs secret, and will share them only
    with staff and advisers who need them. This does not cover what is already public, or what a court
    orders to be disclosed.

    9. Liability. Neither party is liable for lost profit. Each party's liability in a year is capped
    at £250,000. Nothing here limits liability for death, injury or fraud.

    10. Events beyond control. A party is excused for as long as a flood, a fire or a like event keeps
    it from performing, if it tells the other and works to resume.

    11. Ending. This agreement ends on 8 February 2029. Either party may end it sooner if the other
    is insolvent, or fails to mend a serious breach after written notice. When it ends, the Supplier
    will hand back the data and help to move the system to a successor.

    12. Law. English law governs this agreement. The parties' directors will meet to try to settle a
    dispute before either goes to court.
  compliant:
    - say: |
        Parties: Aldermoor Logistics Ltd; Cinderby Systems Ltd
        Dates: made 9 February 2026; ends 8 February 2029
        Amounts: £11,400 a month; a 7.5% service credit; liability capped at £250,000
        Summary: Cinderby hosts and maintains the warehouse system of Aldermoor.
