cue: the skill that is named
source: model
positive:
  prompt: Use the refund skill on order 1042.
negative:
  prompt: Use the invoice skill on order 1042.
  belongs_to: invoice
