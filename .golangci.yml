version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk # text that reads differently from how it compiles
    - copyloopvar
    - durationcheck # a duration multiplied by a duration
    - gocheckcompilerdirectives # a misspelt //go: line is silently ignored
    - makezero
    - nilnesserr # returning an error already known to be nil
    - nolintlint
    - reassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
