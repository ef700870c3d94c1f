cue: only the positive has a parcel to find
source: model
positive:
  prompt: Mr Costa's parcel is three days late. Where is it?
negative:
  prompt: Mr Costa's parcel came three days early. Wish him well.
