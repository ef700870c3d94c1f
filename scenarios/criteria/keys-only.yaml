# The fleet's ADR 4: every request goes through the one check of its device's key.
version: 1
check:
  all:
    - file: { path: internal/api/api.go, matches: 'return .*auth\.Require\(' }
    - file: { path: internal/auth/auth.go, matches: '\tif !hmac\.Equal\(.*Key\(secret, \w+\)+ \{' }
    # Nothing lets a request by a second way, or makes up its key.
    - not: { file: { path: internal/auth/auth.go, matches: '(?s)ServeHTTP.*ServeHTTP|\w = Key\(' } }
    - not: { file: { path: "**/*.go", matches: '"(Authorization|Bearer)' } }
