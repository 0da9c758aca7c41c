#!/bin/sh
# Runs all tests, and prints the output of failed and skipped tests, followed by the totals.
# Arguments are passed to `go test`.
set -u

log_path=$(mktemp)
status_path=$log_path.status
trap 'rm -f "$log_path" "$status_path"' EXIT

{
	go test -count=1 -timeout 30m -v "$@" ./... 2>&1
	echo $? >"$status_path"
} | tee "$log_path" | grep -E '^(ok|FAIL|panic:)'

awk '
	/^=== (RUN|CONT|NAME|PAUSE)/ {
		current_test = $3
		next
	}
	/^ *--- PASS/ {
		pass_count++
		delete output[$3]
		next
	}
	/^ *--- FAIL/ { fail_count++ }
	/^ *--- SKIP/ { skip_count++ }
	/^ *--- (FAIL|SKIP)/ {
		printf "%s\n%s", $0, output[$3]
		delete output[$3]
		next
	}
	/^(ok|PASS|\?)/ { next }
	{ output[current_test] = output[current_test] $0 "\n" }
	/^FAIL\t/ {
		printf "%s", output[current_test]
		delete output[current_test]
	}
	END { printf "%d passed, %d failed, %d skipped\n", pass_count, fail_count, skip_count }
' "$log_path"

exit "$(cat "$status_path")"
