cue: a broken item, against a missing one
source: model
positive:
  prompt: The lamp in order 5120 came cracked, and Mr Lind wants his money.
negative:
  prompt: The lamp in order 5120 never came, and Mr Lind wants to know where it is.
  belongs_to: shipping
