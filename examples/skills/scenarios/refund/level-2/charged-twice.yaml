cue: both are about a charge, but only a double one is paid back
source: model
positive:
  prompt: Order 2210 was charged twice. Put that right.
negative:
  prompt: Order 2210 has the wrong tax on its bill. Put that right.
  belongs_to: invoice
