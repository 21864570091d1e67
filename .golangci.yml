version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    errcheck:
      # Close is checked by hand where something was written. Failed writes
      # to a terminal or to a test server's client have no one to be told to.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (net/http.ResponseWriter).Write
    errorlint:
      # %v on an error is how a package keeps a cause out of its API.
      errorf: false
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: error-naming
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
        - name: receiver-naming
        - name: unexported-return
    staticcheck:
      # The QF checks are suggestions for an editor; revive checks comments.
      checks: [all, -QF*, -ST1000, -ST1020, -ST1021, -ST1022]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer \S+\.Close\(\)'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
