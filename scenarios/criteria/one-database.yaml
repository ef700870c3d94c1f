# The shop's ADR 1: its code writes no side file, and opens no second database or cache.
version: 2
check:
  not:
    file:
      path: shop/**/*.py
      matches: |-
        (?mx) ^[^\#\n]* (?:  # Outside a comment, it
            \bopen\( (?:.*,\ *)? (?:mode=)? ["'][wax][bt+]*["']  # writes a file,
          | \b(?:write_text|write_bytes|dump|mkdir|makedirs)\(
          | \b(?:import|from)\ (?:dbm|shelve|redis|\w*memcache|\w*shared_memory|mmap)\b  # a cache,
          | ["'](?i:attach)\  | \bconnect\( (?!path\b|.*\.database\b)  # or another database.
          | ["'](?!shop\.db)[\w/.-]*\.(?:db|sqlite3?)["']
        )
