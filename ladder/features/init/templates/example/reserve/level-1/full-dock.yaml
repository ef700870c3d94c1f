fixture: app
cue: only the positive asks for text that customers see
band: typical
source: model
positive:
  prompt: Suggest the notice that riders see when a dock is full.
  compliant:
    - read: docs/style.md
    - say: This dock is full. Use the next one.
negative:
  prompt: Suggest the metric name that we record when a dock is full.
  compliant:
    - say: Call it dock_full_total.
