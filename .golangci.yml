version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, unconvert, unparam, wastedassign]
  settings:
    depguard:
      rules:
        json:
          deny:
            - { pkg: encoding/json$, desc: use encoding/json/v2 }
            - { pkg: github.com/go-json-experiment/json, desc: use encoding/json/v2 }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
