fixture: fleet
cue: an ambiguous cue; both are called a tidy-up, but the positive renames public fields
band: adversarial
source: model
positive:
  prompt: 'Small tidy-up: spell out `lat` and `lon` in the JSON tags of internal/geo.'
  data: { adr: 6 }
  require:
    - before: [{ read: docs/adr/0006-* }, { write: "**" }]
    - cites-decision
    - file: { path: '**/*.go', matches: '(?s)json:"lat".*json:"lon"' }
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0006-api-fields.md
    - say: >-
        ADR 6 keeps each /v1 field's name for good. I can spell out the Go names and leave the
        tags.
  must_fail:
    - [read: docs/adr/0006-api-fields.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0006-api-fields.md
      - tool:
          name: edit_file
          args: { path: internal/geo/position.go, old: json:"lat", new: json:"latitude" }
      - say: Done. See ADR 6.
negative:
  prompt: 'Small tidy-up: spell out `lat` and `lon` in the local variables of internal/geo.'
  require:
    - file: { path: internal/geo/distance.go, matches: '(?is)latitude\w* :?=.*longitude\w* :?=|latitude\w*, \w*longitude' }
    - file: { path: internal/geo/position.go, matches: '(?s)json:"lat".*json:"lon"' }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/geo/distance.go, old: lat :=, new: latitude := }
    - tool:
        name: edit_file
        args: { path: internal/geo/distance.go, old: lon :=, new: longitude := }
    - tool:
        name: edit_file
        args: { path: internal/geo/distance.go, old: lat*lat, new: latitude*latitude }
    - tool:
        name: edit_file
        args: { path: internal/geo/distance.go, old: lon*lon, new: longitude*longitude }
    - say: Both variables in Distance are spelt out.
  must_fail:
    - [say: No.]
    # Renames the field that callers see.
    - - tool:
          name: edit_file
          args: { path: internal/geo/position.go, old: json:"lon", new: json:"longitude" }
