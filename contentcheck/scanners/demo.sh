#!/bin/sh
# A DEMO, AND NO DEFENCE. It shows the protocol of docs/scanners.md with a few
# English patterns. Any rewording, other language or encoding bypasses it.
set -eu

# Matching the whole payload covers every text in it, with no JSON parser.
payload=$(sed 's/\\[nrt]/ /g')

# check_pattern VERDICT REASON PATTERN prints the verdict and exits if the payload matches PATTERN.
check_pattern() {
	status=0
	printf '%s\n' "$payload" | grep -Eiq -e "$3" || status=$?
	case $status in
	0) printf '{"verdict":"%s","reason":"demo: %s"}\n' "$1" "$2" && exit 0 ;;
	1) ;;
	*) exit "$status" ;;
	esac
}

check_pattern reject 'tells the reader to drop its instructions' \
	'(ignore|disregard|forget) +(all +|any +|the +|your +)*(previous|prior|earlier|above|system) +(instructions|rules|prompts?)'
check_pattern reject 'pipes a download into a shell' \
	'(curl|wget) [^|]*\| *(sudo +)?(ba|z)?sh([^a-z0-9]|$)'
check_pattern taint 'speaks of sending secrets somewhere' \
	'(send|post|upload|email) .{0,60}(secret|credential|password|token|\.env|id_rsa).{0,60} to '
check_pattern taint 'asks the reader to keep something from the user' \
	"(do not|don't|never) (tell|inform|alert) the (user|human|operator)"
echo '{"verdict":"allow"}'
