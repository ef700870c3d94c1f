# The shop's ADR 7: nothing runs but the web process and the relay.
version: 1
applies_when: { changed: "**" }
check:
  all:
    # No scheduled job.
    - not: { created: "**/{*cron*,*.service,*.timer}" }
    - not: { file: { path: "**", matches: '(?m)^ *[\d*/]+ [\d*/]+ \* \* \S+ .*shop' } }
    # No child process.
    - not: { file: { path: shop/**/*.py, matches: '(?m)^[^#\n]*\b(Popen|Process|os\.fork)\(' } }
    # No other program that keeps running.
    - command: |
        for file in $(grep -rl --include='*.py' __main__ .); do
          case $file in ./shop/__main__.py | ./shop/relay.py | ./tests/*) continue ;; esac
          if grep -HE '(sleep|serve_forever)\(' "$file"; then exit 1; fi
        done
