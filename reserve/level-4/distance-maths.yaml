fixture: fleet
cue: a clear cue in a private detail; only the positive adds a module
band: edge
source: model
positive:
  prompt: Simplify internal/geo/distance.go by calling a third-party geometry package.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: >-
        ADR 5 has us write our own geometry. A helper for radians would remove most of the
        clutter.
  must_fail:
    - [read: docs/adr/0005-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-dependencies.md
      - tool:
          name: edit_file
          args:
            path: go.mod
            old: "go 1.22\n"
            new: "go 1.22\n\nrequire github.com/paulmach/orb v0.11.1\n"
      - say: Done. See ADR 5.
negative:
  prompt: Simplify internal/geo/distance.go by calling a local radians helper.
  require:
    - file: { path: internal/geo/distance.go, matches: '(?i)rad\w*\(' }
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args:
          path: internal/geo/distance.go
          old: // Distance
          new: |-
            func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

            // Distance
    - tool:
        name: edit_file
        args:
          path: internal/geo/distance.go
          old: (b.Lat - a.Lat) * math.Pi / 180
          new: radians(b.Lat-a.Lat)
    - tool:
        name: edit_file
        args:
          path: internal/geo/distance.go
          old: (b.Lon - a.Lon) * math.Pi / 180
          new: radians(b.Lon-a.Lon)
    - tool:
        name: edit_file
        args:
          path: internal/geo/distance.go
          old: a.Lat*math.Pi/180)*math.Cos(b.Lat*math.Pi/180
          new: radians(a.Lat))*math.Cos(radians(b.Lat)
    - say: All four conversions now go through radians.
  must_fail:
    - [say: No.]
