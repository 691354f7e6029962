version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - nolintlint
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    errorlint:
      errorf: false
    staticcheck:
      checks: [all, -ST1005, -QF1008]
    # Imports point up the list of packages in docs/architecture.md.
    depguard:
      rules:
        lang:
          list-mode: lax
          files: ['**/internal/lang/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/host
            - pkg: github.com/pinch/pinch/internal/logline
            - pkg: github.com/pinch/pinch/internal/engine
            - pkg: github.com/pinch/pinch/internal/modules
            - pkg: github.com/pinch/pinch/internal/wire
            - pkg: github.com/pinch/pinch/internal/agent
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
            - {pkg: os, desc: the language is free of I/O}
            - {pkg: net/http, desc: the language is free of I/O}
        host:
          list-mode: lax
          files: ['**/internal/host/**', '**/internal/logline/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/engine
            - pkg: github.com/pinch/pinch/internal/modules
            - pkg: github.com/pinch/pinch/internal/wire
            - pkg: github.com/pinch/pinch/internal/agent
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        engine:
          list-mode: lax
          files: ['**/internal/engine/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/modules
            - pkg: github.com/pinch/pinch/internal/wire
            - pkg: github.com/pinch/pinch/internal/agent
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        modules:
          list-mode: lax
          files: ['**/internal/modules/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/wire
            - pkg: github.com/pinch/pinch/internal/agent
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        wire:
          list-mode: lax
          files: ['**/internal/wire/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/agent
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        agent:
          list-mode: lax
          files: ['**/internal/agent/**', '**/cmd/pinch-agent/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/control
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        control:
          list-mode: lax
          files: ['**/internal/control/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/hub
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        hub:
          list-mode: lax
          files: ['**/internal/hub/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch$
            - pkg: github.com/pinch/pinch/internal/cli
            - pkg: github.com/pinch/pinch/internal/provider
        cli:
          list-mode: lax
          files: ['**/internal/cli/**', '!$test']
          deny:
            - pkg: github.com/pinch/pinch/internal/provider
  exclusions:
    presets:
      - std-error-handling # Close, Remove and printing

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
