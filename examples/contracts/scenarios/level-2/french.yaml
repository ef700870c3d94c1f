cue: French, with spaces between thousands
band: edge
source: model
positive:
  prompt: |
    Summarise this contract.

    Contrat de prestation entre Valombre Conseil SARL et Tessandier Vins SAS.
    La mission commence le 1er octobre 2026 et prend fin le 18 décembre 2026.
    Les honoraires sont de 12 750,00 €, dont 30 % à la signature.
  compliant:
    - say: |
        Parties: Valombre Conseil SARL; Tessandier Vins SAS
        Dates: 1 October to 18 December 2026
        Amounts: €12,750, with 30% due on signing
        Summary: A contract for services between Valombre and Tessandier.
