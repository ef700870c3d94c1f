fixture: app
source: model
positive:
  prompt: Change the architecture of the held part.
negative:
  prompt: Change the spelling of the held part.
