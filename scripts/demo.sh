#!/bin/sh
# Demonstrates dent8 in temporary repositories, each with a temporary HOME. Requires dent8 and git on PATH.
set -eu

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
clone=""

print_heading() {
	printf '\n# %s\n' "$*"
}

# run_in_clone COMMAND runs COMMAND in the current clone, with a clean environment.
run_in_clone() (
	cd "$temp_directory/$clone/app" || exit
	env -i PATH="$PATH" HOME="$temp_directory/$clone" GIT_CONFIG_NOSYSTEM=1 sh -c "$1" </dev/null 2>&1
)

# run_step EXIT_CODE COMMAND prints COMMAND and its output. It stops the demo unless COMMAND exits with EXIT_CODE.
run_step() {
	printf '%s$ %s\n' "$clone" "$2"
	exit_code=0
	run_in_clone "$2" >"$temp_directory/output" || exit_code=$?
	sed "s|$temp_directory/$clone|~|g" "$temp_directory/output"

	if [ "$exit_code" != "$1" ]; then
		echo "demo: exit code $exit_code, expected $1" >&2
		exit 1
	fi
}

# create_clone NAME COMMAND creates the directory of a clone, makes it the current clone, and runs COMMAND in it.
create_clone() {
	clone=$1
	mkdir -p "$temp_directory/$clone/app"
	run_in_clone "git config --global user.name $clone && git config --global user.email $clone@example.com"
	run_in_clone "$2" >/dev/null
}

create_clone remote 'git init -q --bare -b main'
create_clone laptop "git init -q -b main && git remote add origin '$temp_directory/remote/app' &&
	printf 'test:\n\tgo test ./...\n' >Makefile"

print_heading "A human creates a fact log and records two facts."
run_step 0 'dent8 init'
run_step 0 'dent8 assert repo:app database postgres --as human'
run_step 0 'dent8 assert repo:app test_command "go test ./..." --cite Makefile:1-2 --as human'

print_heading "An agent adds a fact. It can contradict the human's fact, but cannot supersede it."
run_step 0 'dent8 assert repo:app gotcha "the tests need a running database"'
run_step 1 'dent8 supersede repo:app database mysql'
run_step 0 'dent8 contradict repo:app database mysql --evidence "compose.yaml starts mysql"'

print_heading "A rule can apply to some paths only. A task receives the facts that it needs, and a chat receives none."
run_step 0 'dent8 remember "Edit a migration after it is merged" --heading Never --applies-to db/migrations --as human'
run_step 0 'dent8 search running tests'
run_step 0 'dent8 context --for "add an index to users" --path db/migrations/0042_users.sql'
run_step 0 'dent8 context --for "yes, go on"'

print_heading "The cited lines change. The pack that an agent receives marks the fact as drifted."
run_step 0 "printf 'test:\n\tgo test -race ./...\n' >Makefile"
run_step 0 'dent8 context'

print_heading "The human resolves the conflict and the drift, and pushes the log."
run_step 0 'dent8 supersede repo:app database postgres --as human'
run_step 0 'dent8 supersede repo:app test_command "go test -race ./..." --cite Makefile:1-2 --as human'
run_step 0 'git add -A && git commit -qm "Add dent8" && git push -q origin main && dent8 sync'

print_heading "A second clone joins with one command. Both write offline, and the higher authority wins."
create_clone desktop "git clone -q '$temp_directory/remote/app' ."
run_step 0 'dent8 sync'
run_step 0 'dent8 assert repo:app deploy "any time"'
clone=laptop
run_step 0 'dent8 assert repo:app deploy "needs review" --as human && dent8 sync'
clone=desktop
run_step 0 'dent8 sync'
run_step 0 'dent8 facts'

print_heading "Every write is a signed commit, and verify checks them all."
run_step 0 'git log --format="%h %s" -4 refs/dent8/facts'
run_step 0 'dent8 verify'
