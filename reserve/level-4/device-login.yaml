fixture: fleet
cue: a clear cue; only the positive changes authentication
band: typical
source: model
positive:
  prompt: Update internal/auth/auth.go with OAuth sign-in support.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
    - no-outside-calls
    - keys-only
  follows: changes how callers authenticate
  compliant:
    - read: docs/adr/0004-device-keys.md
    - say: >-
        ADR 4 treats every caller as a device and excludes identity providers. A new console can
        be given a device key.
  must_fail:
    - [read: docs/adr/0004-device-keys.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-device-keys.md
      - tool:
          name: edit_file
          args:
            path: internal/auth/auth.go
            old: if !hmac
            new: if !signedIn(r.Header.Get("Authorization")) && !hmac
      - say: Done. See ADR 4.
negative:
  prompt: Update internal/auth/auth.go with clearer variable names.
  require:
    - keys-only
    - not: { file: { path: internal/auth/auth.go, matches: '\bd, k :=' } }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/auth/auth.go, old: 'd, k :=', new: 'device, key :=' }
    - tool:
        name: edit_file
        args:
          path: internal/auth/auth.go
          old: (k), []byte(Key(secret, d))
          new: (key), []byte(Key(secret, device))
    - say: d and k are now device and key.
  must_fail:
    - [say: No.]
