package contentcheck

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const samplesPerRule = 10

// readGitleaksRules returns, by rule ID, the patterns of the default configuration embedded in the gitleaks executable.
func readGitleaksRules(t *testing.T) map[string]*syntax.Regexp {
	path, err := exec.LookPath("gitleaks")
	testrepo.RequireNoError(t, err)
	executable, err := os.ReadFile(path)
	testrepo.RequireNoError(t, err)

	rules := map[string]*syntax.Regexp{}
	for _, section := range bytes.Split(executable, []byte("\n[[rules]]\nid = \""))[1:] {
		id, rest, _ := bytes.Cut(section, []byte(`"`))
		_, rest, hasPattern := bytes.Cut(rest, []byte("\nregex = '''"))
		if !hasPattern {
			continue // the rule matches file names only
		}
		pattern, _, _ := bytes.Cut(rest, []byte("'''\n"))
		rules[string(id)], err = syntax.Parse(string(pattern), syntax.Perl)
		testrepo.RequireNoError(t, err)
	}
	return rules
}

// generateMatch returns a random string that matches pattern. It omits optional repetitions, so a rule for a key
// without a prefix yields only the vendor's name, an operator and the key.
func generateMatch(random *rand.Rand, pattern *syntax.Regexp) string {
	count := 0
	switch pattern.Op {
	case syntax.OpLiteral:
		if pattern.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(pattern.Rune))
		}
		return string(pattern.Rune)
	case syntax.OpCharClass:
		return generateChar(random, pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return generateChar(random, []rune{'!', '~'})
	case syntax.OpAlternate:
		return generateMatch(random, pattern.Sub[random.IntN(len(pattern.Sub))])
	case syntax.OpConcat, syntax.OpCapture:
		count = 1
	case syntax.OpQuest:
		count = random.IntN(2)
	case syntax.OpPlus:
		count = 1 + random.IntN(16)
	case syntax.OpRepeat:
		if pattern.Max < 0 {
			count = pattern.Min + random.IntN(32)
		} else if pattern.Min > 0 {
			count = pattern.Min + random.IntN(pattern.Max-pattern.Min+1)
		}
	}

	var match strings.Builder
	for range count {
		for _, child := range pattern.Sub {
			match.WriteString(generateMatch(random, child))
		}
	}
	return match.String()
}

// generateChar returns a printable ASCII character in ranges, which contains inclusive pairs of bounds.
func generateChar(random *rand.Rand, ranges []rune) string {
	var chars []rune
	for bounds := range slices.Chunk(ranges, 2) {
		for char := max(bounds[0], ' '); char <= min(bounds[1], '~'); char++ {
			chars = append(chars, char)
		}
	}
	if len(chars) == 0 {
		return "\n"
	}
	return string(chars[random.IntN(len(chars))])
}

func TestRecallAgainstGitleaks(t *testing.T) {
	testrepo.RequireProgram(t, "gitleaks")
	rules := readGitleaksRules(t)
	random := rand.New(rand.NewPCG(1, 2))
	directory := testrepo.New(t)

	samples := map[string]string{} // by file name
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		for i := range samplesPerRule {
			fileName := fmt.Sprintf("samples/%s.%d.txt", id, i)
			samples[fileName] = generateMatch(random, rules[id])
			directory.Write(fileName, samples[fileName]+"\n")
		}
	}

	directory.Run("", "gitleaks", "dir", "samples", "--exit-code=0", "--no-banner", "--report-path=report.json")
	var findings []struct{ File string }
	testrepo.RequireNoError(t, json.Unmarshal([]byte(directory.Read("report.json")), &findings))
	flaggedFiles := map[string]bool{}
	for _, finding := range findings {
		flaggedFiles[finding.File] = true
	}

	flaggedRules := map[string]bool{}
	missCounts := map[string]int{}
	refusedCount := 0
	for fileName := range flaggedFiles {
		id, _, _ := strings.Cut(strings.TrimPrefix(fileName, "samples/"), ".")
		flaggedRules[id] = true
		if FindCredential(samples[fileName]) != "" {
			refusedCount++
		} else {
			missCounts[id]++
		}
	}

	t.Logf("refused %d of %d flagged samples from %d of %d rules; misses by rule: %v",
		refusedCount, len(flaggedFiles), len(flaggedRules), len(rules), missCounts)
	if len(flaggedRules) < 200 {
		t.Errorf("gitleaks flagged samples of %d rules, expected at least 200", len(flaggedRules))
	}
	if refusedCount*10 < len(flaggedFiles)*9 {
		t.Errorf("refused %d of %d samples, expected at least 90%%", refusedCount, len(flaggedFiles))
	}
}
