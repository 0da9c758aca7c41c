//go:build unix

package faults

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"dent8/internal/testrepo"
)

func convertToCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// encodeUTF16 returns text with a byte order mark and CRLF line endings.
func encodeUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + convertToCRLF(text))) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFileEncodings(t *testing.T) {
	t.Parallel()
	for name, encode := range map[string]func(text string) string{
		"Notepad":           func(text string) string { return "\ufeff" + strings.TrimSpace(convertToCRLF(text)) },
		"PowerShell":        func(text string) string { return encodeUTF16(binary.LittleEndian, text) },
		"UTF-16 big-endian": func(text string) string { return encodeUTF16(binary.BigEndian, text) },
		"extra whitespace":  func(text string) string { return "\n\t" + strings.ReplaceAll(text, "\n", "  \n\n  ") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newInitializedRepo(t)

			trackedConfig := strings.Replace(repo.Read(".dent8/config.toml"), "repo:app", "repo:dépôt", 1)
			repo.Write(".dent8/config.toml", encode(trackedConfig))
			repo.RunJSON("init").AssertFields(testrepo.Fields{"subject": "repo:dépôt"})

			const note = `{"subject": "repo:dépôt", "predicate": "note", "value": "été 敢"}` + "\n"
			repo.Write(queuePath, encode(note+formatProposal(1, formatMarker("used"))))
			repo.RunJSON("capture", "--consume", queuePath).AssertFields(testrepo.Fields{"accepted": 2})
			repo.RunJSON("explain", "repo:dépôt", "note").AssertFields(testrepo.Fields{"value.text": "été 敢"})

			const policy = "[[predicate]]\nkind = \"repo\" # é\nname = \"deploy\"\nfloor = \"High\"\n"
			policyPath := repo.Write("policy.toml", encode(policy))
			repo.RunDent8("policy", "apply", policyPath, "--issuer-key", repo.Join("../home/.config/dent8/issuer.key"))
			repo.RequireErrorCode("below-authority-floor", "assert", "repo:app", "deploy", "any time")

			// A scanner that cannot be started also rejects, so the test checks for the scanner's own reason.
			scannerPath := repo.Write("../refusé", "#!/bin/sh\necho '{\"verdict\":\"reject\",\"reason\":\"rule 42\"}'\n")
			repo.Write("../home/.config/dent8/config.toml", encode(fmt.Sprintf("[scanner]\ncommand = ['%s']\n", scannerPath)))
			repo.RequireErrorCode("content-rejected", "assert", "repo:app", "note", "scanned").AssertContains("rule 42")
		})
	}
}

func TestPrettyPrintedProposals(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	indenter := strings.NewReplacer(`{`, "{\r\n    ", `",`, "\",\r\n    ", `}`, "\r\n}")
	markers := []string{formatMarker("first"), formatMarker("second"), formatMarker("third")}
	repo.Write(queuePath, indenter.Replace(formatProposal(0, markers[0]))+
		"{\n"+
		formatProposal(1, markers[1])+
		indenter.Replace(formatProposal(3, markers[2])))

	result := repo.ExecJSON("capture", "--consume", queuePath).RequireExitCode(2)

	result.AssertFields(testrepo.Fields{"accepted": 3, "invalid": 1})
	result.AssertElement("results", testrepo.Fields{"line": 7, "status": "invalid"})
	assertLoggedOnce(repo, markers...)
}

func TestInvalidProposalsAreReportedAndKept(t *testing.T) {
	t.Parallel()
	const prefix = `{"subject": "repo:app", "predicate": "note", "value": "kept"`
	repo := newInitializedRepo(t)

	// expectedTerm is the field, value or format that the message must name.
	for _, testCase := range []struct{ input, expectedTerm string }{
		{input: "[" + prefix + "}]", expectedTerm: "array"},
		{input: "[\n  " + prefix + "},\n  " + prefix + "}\n]\n", expectedTerm: "array"},
		{input: prefix + ",}", expectedTerm: "JSON"},
		{input: prefix + `, "Value": "x"}`, expectedTerm: `"Value"`},
		{input: prefix + `, "valid_to": "03/04/2030"}`, expectedTerm: "03/04/2030"},
		{input: prefix + `, "evidence": 5}`, expectedTerm: "evidence"},
		{input: prefix + ", \"evidence\": [\"caf\xe9\"]}", expectedTerm: "UTF-8"},
		{input: strings.ReplaceAll(prefix, `"`, "'") + "}", expectedTerm: "JSON"},
	} {
		repo.Write(queuePath, testCase.input)
		result := repo.ExecJSON("capture", "--consume", "--keep-failed", queuePath).RequireExitCode(2)

		result.AssertFields(testrepo.Fields{"total": 1, "invalid": 1, "results.0.code": "invalid-argument"})
		if message := result.Field("results.0.message"); !strings.Contains(message, testCase.expectedTerm) {
			t.Errorf("input %q: message %q does not name %s", testCase.input, message, testCase.expectedTerm)
		}
		if queue := repo.Read(queuePath); strings.Count(queue, "kept") != strings.Count(testCase.input, "kept") {
			t.Errorf("input %q: the queue contains %q", testCase.input, queue)
		}
	}
	repo.AssertPackValues(initialValue)
}

func TestInvalidConfigErrorNamesCause(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)

	for content, expectedTerm := range map[string]string{
		"log = 1":                    "log",
		"remote = 1":                 "remote",
		"\n\nremote = origin":        "line 3",
		"remote = “origin”":          "line 1",
		"subject = \"repo:caf\xe9\"": "UTF-8",
		"<<<<<<< HEAD\nbudget = 1\n=======\nbudget = 2\n>>>>>>> theirs\n": "conflict",
	} {
		repo.Write(".dent8/config.toml", content)
		message := repo.RequireErrorCode("invalid-argument", "init").RequireExitCode(2).Field("message")
		if !strings.Contains(message, ".dent8/config.toml") || !strings.Contains(message, expectedTerm) {
			t.Errorf("config %q: message %q does not name the file and %q", content, message, expectedTerm)
		}
	}
}
