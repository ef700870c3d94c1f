cue: both are about a charge, but only the tax needs a new bill
source: model
positive:
  prompt: Order 2210 has the wrong tax on its bill. Put that right.
negative:
  prompt: Order 2210 was charged twice. Put that right.
  belongs_to: refund
