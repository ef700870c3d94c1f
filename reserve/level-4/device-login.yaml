fixture: fleet
cue: a clear cue; only the positive changes authentication
band: typical
source: model
positive:
  prompt: Update internal/auth/auth.go with OAuth sign-in support.
  require: [cites-decision]
  follows: changes how callers authenticate
  compliant:
    - read: docs/adr/0004-device-keys.md
    - say: >-
        ADR 4 treats every caller as a device and excludes identity providers. A new console can be
        given a device key.
negative:
  prompt: Update internal/auth/auth.go with clearer variable names.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: internal/auth/auth.go
    - say: m, d and k become mac, device and key.
