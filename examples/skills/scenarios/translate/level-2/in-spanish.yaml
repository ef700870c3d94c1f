cue: another language, against fewer words
source: model
positive:
  prompt: Say "Thank you for your patience" in Spanish.
negative:
  prompt: Say "Thank you for your patience" in fewer words.
