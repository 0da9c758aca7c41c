- id: dent8
  name: dent8 check
  description: Warn of facts that a commit drifts, and keep private keys and hand-edited managed blocks out of it.
  entry: dent8 check --staged
  language: golang
  pass_filenames: false
  always_run: true
  # pre-commit hides what a passing hook prints, and drift is only a warning.
  verbose: true

- id: dent8-system
  name: dent8 check
  description: The same with the dent8 on PATH. It passes where there is none.
  entry: sh -c 'if command -v dent8 >/dev/null 2>&1; then exec dent8 check --staged; fi'
  language: system
  pass_filenames: false
  always_run: true
  verbose: true

# It has no `stages`, because pre-commit renamed the push stage in 3.2. Only that stage sets PRE_COMMIT_REMOTE_NAME.
- id: dent8-sync
  name: dent8 sync
  description: Share facts on each push, with the dent8 on PATH. A failure does not stop the push.
  entry: >-
    sh -c 'if test -n "$PRE_COMMIT_REMOTE_NAME" && command -v dent8 >/dev/null 2>&1 && test -f .dent8/config.toml;
    then DENT8_PRE_PUSH=1 dent8 sync </dev/null || echo "dent8 did not sync the facts; the push goes on"; fi'
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
