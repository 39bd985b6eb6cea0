version: "2"

run:
  allow-serial-runners: true
  build-tags: [editor, helm]

linters:
  default: standard

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
