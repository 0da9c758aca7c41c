version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md. Each rule denies a layer to every package below it. Tests are exempt.
    depguard:
      rules:
        commands:
          files: ["!${config-path}/{cmd,test}/**", "!$test"]
          deny:
            - {pkg: dent8/cmd, desc: no library imports the commands}
        hooks:
          files: ["!${config-path}/{cmd,test,hooks}/**", "!$test"]
          deny:
            - {pkg: dent8/hooks, desc: hooks is above firewall}
        facade:
          files: ["${config-path}/firewall/**", "!$test"]
          deny:
            - {pkg: dent8/firewall$, desc: the facade is above its subpackages}
        services:
          files:
            - "${config-path}/firewall/*/**"
            - "!${config-path}/firewall/{setup,audit,admin,remote,capture}/**"
            - "!$test"
          deny:
            - {pkg: dent8/firewall/setup, desc: service layer}
            - {pkg: dent8/firewall/audit, desc: service layer}
            - {pkg: dent8/firewall/admin, desc: service layer}
            - {pkg: dent8/firewall/remote, desc: service layer}
            - {pkg: dent8/firewall/capture, desc: service layer}
            - {pkg: dent8/firewall/query, desc: only services use the read pipeline}
            - {pkg: dent8/firewall/write, desc: only services use the write pipeline}
        stages:
          files:
            - "${config-path}/firewall/*/**"
            - "!${config-path}/firewall/{setup,audit,admin,remote,capture,query,write}/**"
            - "!${config-path}/firewall/{signing,internal/view,internal/quarantine}/**"
            - "!$test"
          deny:
            - {pkg: dent8/firewall/signing, desc: stage layer}
            - {pkg: dent8/firewall/internal/view, desc: stage layer}
            - {pkg: dent8/firewall/internal/quarantine, desc: stage layer}
        storage:
          files:
            - "${config-path}/firewall/*/**"
            - "!${config-path}/firewall/{setup,audit,admin,remote,capture,query,write,signing,internal}/**"
            - "!$test"
          deny:
            - {pkg: dent8/firewall/internal, desc: storage layer}
        clone:
          files: ["${config-path}/firewall/{search,pack,instructions,citation,ledger,belief,fact}/**", "!$test"]
          deny:
            - {pkg: dent8/firewall/workspace, desc: clone layer}
            - {pkg: dent8/firewall/proposal, desc: clone layer}
            - {pkg: dent8/firewall/result, desc: clone layer}
            - {pkg: dent8/firewall/state, desc: clone layer}
            - {pkg: dent8/firewall/config, desc: clone layer}
        model:
          files: ["${config-path}/firewall/{belief,fact}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, dent8/firewall/fact, dent8/identity, dent8/internal, golang.org/x/text]
        foundations:
          files: ["${config-path}/{contentcheck,identity,gitstore,internal}/**", "!$test"]
          deny:
            - {pkg: dent8/firewall, desc: "contentcheck, identity, gitstore and internal are below firewall"}
        contentcheck:
          files: ["${config-path}/{identity,gitstore,internal}/**", "!$test"]
          deny:
            - {pkg: dent8/contentcheck, desc: contentcheck is above identity and gitstore}
        identity:
          files: ["${config-path}/{gitstore,internal}/**", "!$test"]
          deny:
            - {pkg: dent8/identity, desc: identity is above gitstore}
        leaves:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: dent8/gitstore, desc: internal contains only leaves}
    staticcheck:
      checks: [all, -QF1008] # e.Name.String() says more than e.String()
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: firewall/internal/testclone/, linters: [depguard]} # test support
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
