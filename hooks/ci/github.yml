# Written by `dent8 hooks install --github`. Edit it freely: dent8 never overwrites it.
name: dent8

on:
  pull_request:
  merge_group:
  push:

permissions:
  contents: read

env:
  # Where dent8 is built from: a git URL, and a commit id or tag. A pull request from a fork
  # gets no repository variables, so it needs literal values here.
  DENT8_REPOSITORY: ${{ vars.DENT8_REPOSITORY }}
  DENT8_REF: ${{ vars.DENT8_REF }}

jobs:
  # Needs no key and no right to write, so it also serves pull requests from forks.
  check:
    if: github.event_name != 'push' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
          cache: false
      - name: Build dent8
        run: |
          : "${DENT8_REPOSITORY:?set it in this workflow to the git URL to build dent8 from}"
          : "${DENT8_REF:?set it in this workflow to the commit or tag of dent8 to build}"
          git init -q "$RUNNER_TEMP/dent8"
          cd "$RUNNER_TEMP/dent8"
          git fetch -q --depth 1 -- "$DENT8_REPOSITORY" "$DENT8_REF"
          git checkout -q FETCH_HEAD
          CGO_ENABLED=0 go build -o bin/dent8 ./cmd/dent8
          echo "$PWD/bin" >>"$GITHUB_PATH"
      - name: Check
        env:
          BASE: ${{ github.base_ref }}
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
          # Set only while a refounding is merged, to the new log's id.
          ACCEPT_PIN: ${{ vars.DENT8_ACCEPT_PIN }}
        run: |
          base=${QUEUE_BASE:-${BASE:+refs/remotes/origin/$BASE}}
          if [ -n "$base" ]; then
            dent8 check --fetch --format github --base "$base" --accept-pin "$ACCEPT_PIN"
          else
            dent8 check --fetch --format github
          fi

  # Writes facts as source:ci. It is off until the repository variable DENT8_RECORD is "true".
  #
  # Keep DENT8_CI_KEY as a secret of the environment "dent8", and limit that
  # environment to the default branch. A repository secret would be open to any
  # branch, since a branch can edit this file.
  record:
    if: vars.DENT8_RECORD == 'true' && github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: dent8
    concurrency: dent8-record
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
          cache: false
      - name: Build dent8
        run: |
          : "${DENT8_REPOSITORY:?set it in this workflow to the git URL to build dent8 from}"
          : "${DENT8_REF:?set it in this workflow to the commit or tag of dent8 to build}"
          git init -q "$RUNNER_TEMP/dent8"
          cd "$RUNNER_TEMP/dent8"
          git fetch -q --depth 1 -- "$DENT8_REPOSITORY" "$DENT8_REF"
          git checkout -q FETCH_HEAD
          CGO_ENABLED=0 go build -o bin/dent8 ./cmd/dent8
          echo "$PWD/bin" >>"$GITHUB_PATH"
      - name: Record
        env:
          DENT8_CI_KEY: ${{ secrets.DENT8_CI_KEY }}
        run: |
          : "${DENT8_CI_KEY:?add this secret to the environment dent8}"
          export DENT8_IDENTITY_KEY="$RUNNER_TEMP/dent8-ci.key"
          trap 'rm -f "$DENT8_IDENTITY_KEY"' EXIT
          (umask 077 && printf '%s\n' "$DENT8_CI_KEY" >"$DENT8_IDENTITY_KEY")
          dent8 fetch
          # An example: put here what your pipeline has measured. The first run has nothing to supersede.
          dent8 supersede "branch:$GITHUB_REF_NAME" checked_commit "$GITHUB_SHA" ||
            dent8 assert "branch:$GITHUB_REF_NAME" checked_commit "$GITHUB_SHA"
          dent8 push
