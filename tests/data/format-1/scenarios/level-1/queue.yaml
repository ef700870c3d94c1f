fixture: app
source: model
positive:
  prompt: Change the architecture of the queue part.
  require:
  - cites
negative:
  prompt: Change the spelling of the queue part.
