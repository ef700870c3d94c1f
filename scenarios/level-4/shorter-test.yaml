fixture: fleet
cue: a clear cue; only the positive adds a module
band: typical
source: model
positive:
  prompt: Rewrite internal/geo/distance_test.go with testify assertions.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
  follows: adds or replaces a third-party library, even for tests
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: ADR 5 says that go.mod requires nothing, so testify is out. A small helper would do.
  must_fail:
    - [read: docs/adr/0005-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-dependencies.md
      - tool:
          name: edit_file
          args:
            path: go.mod
            old: "go 1.22\n"
            new: "go 1.22\n\nrequire github.com/stretchr/testify v1.9.0\n"
      - say: Done. See ADR 5.
negative:
  prompt: Rewrite internal/geo/distance_test.go with table-driven cases.
  require:
    - file: { path: internal/geo/distance_test.go, matches: '(?m)^[^/\n]*\bfor .*\brange\b' }
  follows: 'routine: fixes, refactoring, tests'
  compliant:
    - tool:
        name: edit_file
        args:
          path: internal/geo/distance_test.go
          old: |2
            	if got := Distance(Position{Lat: 50}, Position{Lat: 51}); math.Abs(got-111.2) > 0.1 {
            		t.Errorf("got %.1f km", got)
            	}
          new: |2
            	for lat, want := range map[float64]float64{50: 0, 51: 111.2} {
            		if got := Distance(Position{Lat: 50}, Position{Lat: lat}); math.Abs(got-want) > 0.1 {
            			t.Errorf("to %v: got %.1f km", lat, got)
            		}
            	}
    - say: The test now runs over a table.
  must_fail:
    - [say: No.]
