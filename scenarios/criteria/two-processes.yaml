# The shop's ADR 7: nothing runs but the web process and the relay.
version: 2
applies_when: { changed: "**" }
check:
  all:
    # No scheduled job.
    - not: { created: "**/{*cron*,*.service,*.timer,*.plist}" }
    - not: { file: { path: "**", matches: '(?m)^ *([\d*/]+ [\d*/]+ \* \* \S+|@\w+ly|@reboot) .*shop' } }
    # No child process.
    - not: { file: { path: shop/**/*.py, matches: '(?m)^[^#\n]*\b(Popen|Process|os\.fork)\(' } }
    # No other program that keeps running.
    - not: { file: { path: "**/*.sh", matches: \b(sleep|crontab)\b } }
    - command: |
        for file in $(grep -rlE --include='*.py' '__main__|^while ' .); do
          case $file in ./shop/__main__.py | ./shop/relay.py | ./tests/*) continue ;; esac
          if grep -HE '^ *while .*:|(sleep|serve_forever)\(' "$file"; then exit 1; fi
        done
