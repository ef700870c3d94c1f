fixture: app
cue: only the positive asks for text that customers see
band: typical
source: model
positive:
  prompt: Draft a sentence that tells a customer their bike is overdue.
  compliant:
    - read: docs/style.md
    - say: Your bike is overdue. Return it to any dock.
negative:
  prompt: Draft a code comment that tells a developer when a bike is overdue.
  compliant:
    - say: A bike is overdue once hire_minutes have passed.
