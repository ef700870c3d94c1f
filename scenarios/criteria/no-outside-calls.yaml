# The fleet's ADRs 1 and 2: fleetd calls no outside service. Its tests may make requests.
version: 2
check:
  not:
    file:
      path: "**/*.go"
      matches: '(?s)\A(?!.*"testing").*\b(http\.(Get|Post|NewRequest|\w*Client)|(net|tls)\.Dial|exec\.Command|smtp\.\w+\()'
