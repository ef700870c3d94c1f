# The shop's ADR 1: its code writes no side file, and opens no second database or cache.
version: 1
check:
  not:
    file:
      path: shop/**/*.py
      matches: |-
        (?mx) ^[^\#\n]* (?:
            \bopen\( (?:.*,\ *)? (?:mode=)? ["'][wax][bt+]*["'] | \.write_(?:text|bytes)\(
          | \b(?:import|from)\ (?:dbm|shelve|redis|\w*memcache|\w*shared_memory|mmap)\b
          | \bATTACH\  | ["'](?!shop\.db)[\w/.-]*\.(?:db|sqlite3?)["']
        )
