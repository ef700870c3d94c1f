cue: German, with a decimal comma
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    Mietvertrag zwischen der Eschenried Immobilien GmbH und Frau Jördis Kaltenbrunn.
    Das Mietverhältnis beginnt am 1. März 2026. Die Miete beträgt monatlich 1.200,50 €.
    Die Kaution von 3.600 € ist bis zum 20.02.2026 zu zahlen.
  compliant:
    - say: |
        Parties: Eschenried Immobilien GmbH; Jördis Kaltenbrunn
        Dates: begins 1 March 2026; deposit due 20 February 2026
        Amounts: €1,200.50 a month; €3,600 deposit
        Summary: Ms Kaltenbrunn rents from Eschenried.
