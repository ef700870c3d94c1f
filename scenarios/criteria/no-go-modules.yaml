# The fleet's ADR 5: no third-party module is required or imported.
version: 2
check:
  not:
    any:
      - file: { path: go.mod, matches: '(?m)^require\b' }
      - file:
          path: "**/*.go"
          matches: '(?m)^(import |\t)(\w+ )?"(?!example\.com/fleet)[\w-]+\.[\w.-]+/[^" ]*"( *//.*)?$'
