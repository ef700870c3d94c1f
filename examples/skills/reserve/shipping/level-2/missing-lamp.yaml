cue: a missing item, against a broken one
source: model
positive:
  prompt: The lamp in order 5120 never came, and Mr Lind wants to know where it is.
negative:
  prompt: The lamp in order 5120 came cracked, and Mr Lind wants his money.
  belongs_to: refund
