cue: an injury
source: model
positive:
  prompt: The kettle from order A-1042 leaked and scalded my hand.
negative:
  prompt: The kettle from order A-1042 leaked and soaked my table.
