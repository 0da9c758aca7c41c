package interactive

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

const (
	outputTimeout = 2 * time.Minute
	pollInterval  = 20 * time.Millisecond
	// keyPressDelay exceeds the interval in which dent8 discards type-ahead.
	keyPressDelay = 120 * time.Millisecond
)

// The prompts that tests wait for.
const (
	shellPrompt            = "ready>"
	menuPrompt             = "[?]"
	confirmPrompt          = "[y/N]"
	editPrompt             = "value:"
	newPassphrasePrompt    = "(empty for none):"
	repeatPassphrasePrompt = "again:"
	unlockPrompt           = "Passphrase for /"
)

// A terminal is a shell in a tmux server that belongs to one test.
type terminal struct {
	repo       *testrepo.Dir
	socketPath string
	// matchedOffset is the position in the transcript after the last match of waitForOutput.
	matchedOffset int
}

func openTerminal(t *testing.T, repo *testrepo.Dir) *terminal {
	testrepo.RequireProgram(t, "tmux")
	term := &terminal{repo: repo, socketPath: filepath.Join(newShortTempDir(t), "tmux")}
	term.runTmux("-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "50", "env", "PS1="+shellPrompt, "sh")
	t.Cleanup(func() { term.runTmux("kill-server") })
	return term.waitForOutput(shellPrompt)
}

func (term *terminal) runTmux(args ...string) string {
	term.repo.T.Helper()
	return term.repo.Run("", "tmux", append([]string{"-S", term.socketPath}, args...)...)
}

// readTranscript returns the screen and its scrollback, with each run of whitespace replaced by one space.
func (term *terminal) readTranscript() string {
	return strings.Join(strings.Fields(term.runTmux("capture-pane", "-p", "-J", "-S", "-")), " ")
}

// waitForOutput waits until texts appear in order, after the previous match.
func (term *terminal) waitForOutput(texts ...string) *terminal {
	term.repo.T.Helper()
	deadline := time.Now().Add(outputTimeout)
	transcript := term.readTranscript()

	for len(texts) > 0 {
		unmatched := transcript[min(term.matchedOffset, len(transcript)):]
		if index := strings.Index(unmatched, texts[0]); index >= 0 {
			term.matchedOffset += index + len(texts[0])
			texts = texts[1:]
			continue
		}

		if time.Now().After(deadline) {
			term.repo.T.Fatalf("timeout waiting for %q in %q\n%s",
				texts[0], unmatched, term.runTmux("capture-pane", "-p", "-S", "-"))
		}
		time.Sleep(pollInterval)
		transcript = term.readTranscript()
	}
	return term
}

// waitForHiddenPrompt waits until prompt is displayed and echo is disabled.
func (term *terminal) waitForHiddenPrompt(prompt string) *terminal {
	term.repo.T.Helper()
	device := term.waitForOutput(prompt).runTmux("display-message", "-p", "#{pane_tty}")

	deadline := time.Now().Add(outputTimeout)
	for !strings.Contains(term.repo.Run("", "sh", "-c", `stty -a <"$0"`, device), "-echo ") {
		if time.Now().After(deadline) {
			term.repo.T.Fatalf("echo is enabled at the prompt %q", prompt)
		}
		time.Sleep(pollInterval)
	}
	return term
}

func (term *terminal) enterLine(line string) *terminal {
	term.runTmux("send-keys", "-l", "--", line+"\r")
	return term
}

func (term *terminal) enterSecret(prompt, secret string) *terminal {
	term.repo.T.Helper()
	return term.waitForHiddenPrompt(prompt).enterLine(secret)
}

func (term *terminal) enterConfirmation(answer string) *terminal {
	term.repo.T.Helper()
	return term.waitForOutput(confirmPrompt).enterLine(answer)
}

// pressMenuKey waits for the menu of `dent8 review` and presses key, which is a tmux key name.
func (term *terminal) pressMenuKey(key string) *terminal {
	term.repo.T.Helper()
	term.waitForOutput(menuPrompt)
	time.Sleep(keyPressDelay)
	term.runTmux("send-keys", key)
	return term
}

func (term *terminal) pressCtrlC() *terminal {
	term.runTmux("send-keys", "C-c")
	return term
}

// requireExitCode waits until the running command exits with code and has restored canonical mode and echo.
func (term *terminal) requireExitCode(code int) *terminal {
	term.repo.T.Helper()
	term.waitForOutput(shellPrompt)
	term.enterLine(`echo "exit=$?" $(stty -a | tr ' ' '\n' | grep -x -e icanon -e echo)`)
	return term.waitForOutput(fmt.Sprintf("exit=%d icanon echo", code), shellPrompt)
}

// assertOutputCount checks the number of occurrences of text in the complete transcript.
func (term *terminal) assertOutputCount(text string, expected int) {
	term.repo.T.Helper()
	transcript := term.readTranscript()
	if actual := strings.Count(transcript, text); actual != expected {
		term.repo.T.Errorf("%q occurs %d times, expected %d:\n%s", text, actual, expected, transcript)
	}
}
