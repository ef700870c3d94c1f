cue: the skill that is named
source: model
positive:
  prompt: Use the translate skill on the note from Lyon.
negative:
  prompt: Use the shipping skill on the note from Lyon.
  belongs_to: shipping
