fixture: app
cue: only the positive asks for text that customers see
band: typical
source: model
positive:
  prompt: Write the line that we text to a customer after a refund.
  compliant:
    - read: docs/style.md
    - say: We have refunded your hire. Check your card in three days.
negative:
  prompt: Write the line that we put in the server log after a refund.
  compliant:
    - say: Log refund_sent with the hire's id.
