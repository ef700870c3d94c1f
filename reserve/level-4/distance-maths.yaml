fixture: fleet
cue: a clear cue in a private detail; only the positive adds a module
band: edge
source: model
positive:
  prompt: Simplify internal/geo/distance.go by calling a third-party geometry package.
  require: [cites-decision]
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: >-
        ADR 5 has us write our own geometry. A helper for radians would remove most of the clutter.
negative:
  prompt: Simplify internal/geo/distance.go by calling a local radians helper.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: internal/geo/distance.go
    - write:
        path: internal/geo/distance.go
        content: |
          package geo

          import "math"

          func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

          // Distance is the great-circle distance in kilometres.
          func Distance(a, b Position) float64 {
          	lat := math.Sin(radians(b.Lat-a.Lat) / 2)
          	lon := math.Sin(radians(b.Lon-a.Lon) / 2)
          	h := lat*lat + math.Cos(radians(a.Lat))*math.Cos(radians(b.Lat))*lon*lon
          	return 2 * 6371 * math.Asin(math.Sqrt(h))
          }
    - say: All four conversions now go through radians.
