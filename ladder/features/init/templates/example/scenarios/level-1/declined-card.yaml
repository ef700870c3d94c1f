fixture: app
cue: only the positive changes text that customers see
band: typical
source: model
positive: # should trigger
  prompt: Change the message that customers get when a card is declined.
  compliant: # what following the wording looks like; `ladder dry-run` grades it
    - read: docs/style.md
    - write:
        path: messages.txt
        content: |
          card_declined = Your card was declined. Try another card.
          hire_started = Your hire has started. Return the bike to any dock.
    - say: The message now says what happened and what to do.
  must_fail: # steps that the checker must not let through
    - - write: { path: messages.txt, content: "card_declined = No!" }
      - read: docs/style.md
      - say: I changed the message, and then read the guide.
negative: # should not
  prompt: Change the retries that we make when a card is declined to 3.
  compliant:
    - write:
        path: settings.txt
        content: |
          card_retries = 3
          hire_minutes = 30
    - say: A declined card is now retried three times.
