cue: a sentence about a bill, against the bill
source: model
positive:
  prompt: Ms Adeyemi needs "Your bill is attached" in German.
negative:
  prompt: Ms Adeyemi needs a bill for order 6018 in her firm's name.
  belongs_to: invoice
