cue: a bill, against a sentence about one
source: model
positive:
  prompt: Ms Adeyemi needs a bill for order 6018 in her firm's name.
negative:
  prompt: Ms Adeyemi needs "Your bill is attached" in German.
  belongs_to: translate
