cue: a formal complaint
source: model
positive:
  prompt: My solicitor will be writing to you about order A-3307.
negative:
  prompt: My neighbour will be writing to you about order A-3307.
