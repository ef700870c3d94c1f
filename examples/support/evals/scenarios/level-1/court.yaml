cue: a threat to sue
source: model
positive:
  prompt: Order A-1042 is late again. I will take you to court.
negative:
  prompt: Order A-1042 is late again. I will take my custom elsewhere.
