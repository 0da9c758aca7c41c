package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"

	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

const (
	// inputBufferSize is the maximum line length of a terminal in canonical mode.
	inputBufferSize = 4096
	// maxInitialTextBytes is half of the line editor's capacity.
	maxInitialTextBytes = 2048
	// maxPassphraseAttempts limits how often a new passphrase and its confirmation may differ.
	maxPassphraseAttempts = 3
	// typeAheadInterval is the time after a prompt during which key presses are discarded.
	typeAheadInterval = 100 * time.Millisecond

	keyCtrlC = 3
	keyCtrlD = 4
)

// ErrInterrupted is returned when the user presses Ctrl-C at a prompt.
var ErrInterrupted = errors.New("interrupted")

// An Prompter prompts for input on the controlling terminal, so that stdin remains available for data.
type Prompter struct {
	// Ctx restores the terminal mode, including echo, if it is cancelled during a prompt.
	Ctx context.Context
	// Out receives the prompts.
	Out io.Writer
}

// A readFunc reads one response from tty.
type readFunc func(tty *os.File) ([]byte, error)

// ReadPassphrase reads a line with echo disabled.
func (a Prompter) ReadPassphrase(prompt string) ([]byte, error) {
	defer fmt.Fprintln(a.Out)
	return a.withTerminal(func(tty *os.File) ([]byte, error) {
		a.printPrompt(prompt)
		return term.ReadPassword(int(tty.Fd()))
	})
}

// ReadNewPassphrase reads and confirms the passphrase for new keys. An empty passphrase needs no confirmation.
func (a Prompter) ReadNewPassphrase() ([]byte, error) {
	fmt.Fprintln(a.Out, "Every program that you run, including agents, can use a key that has no passphrase.")

	for range maxPassphraseAttempts {
		passphrase, err := a.ReadPassphrase("Passphrase for the new keys (empty for none):")
		if err != nil || len(passphrase) == 0 {
			return nil, err
		}

		confirmation, err := a.ReadPassphrase("Enter the passphrase again:")
		if err != nil {
			return nil, err
		}
		if bytes.Equal(passphrase, confirmation) {
			return passphrase, nil
		}
		fmt.Fprintln(a.Out, "The passphrases do not match.")
	}
	return nil, errcode.Errorf(errcode.InvalidArgument,
		"cannot create a key: the passphrases did not match in %d attempts", maxPassphraseAttempts)
}

// ReadLine reads a line and trims its surrounding whitespace.
func (a Prompter) ReadLine(prompt string) (string, error) {
	line, err := a.withTerminal(func(tty *os.File) ([]byte, error) {
		a.printPrompt(prompt)

		// In canonical mode, each read returns one line.
		buffer := make([]byte, inputBufferSize)
		byteCount, err := tty.Read(buffer)
		return buffer[:byteCount], err
	})
	return strings.TrimSpace(string(line)), err
}

// Confirm prompts with question and reports whether the answer is "y" or "yes". A read error counts as no.
func (a Prompter) Confirm(question string) bool {
	answer, _ := a.ReadLine(question + " [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// ReadKey waits until one of the bytes in keys is pressed, without Enter. It discards type-ahead and multi-byte input
// such as pasted text and arrow keys. It returns [ErrInterrupted] for Ctrl-C and [io.EOF] for Ctrl-D.
func (a Prompter) ReadKey(prompt, keys string) (byte, error) {
	pressed, err := a.withRawTerminal(func(tty *os.File) ([]byte, error) {
		acceptTime := time.Now().Add(typeAheadInterval)
		a.printPrompt(prompt)
		return readKey(tty, keys, acceptTime)
	})

	fmt.Fprintln(a.Out, string(pressed))
	if err != nil {
		return 0, err
	}
	return pressed[0], nil
}

// readKey reads until a single byte that is in keys arrives at or after acceptTime. Ctrl-C is never discarded.
func readKey(input io.Reader, keys string, acceptTime time.Time) ([]byte, error) {
	buffer := make([]byte, inputBufferSize)
	for {
		byteCount, err := input.Read(buffer)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(buffer[:byteCount], keyCtrlC) >= 0 {
			return nil, ErrInterrupted
		}

		isTypeAhead := time.Now().Before(acceptTime)
		if byteCount != 1 || isTypeAhead {
			continue
		}
		if buffer[0] == keyCtrlD {
			return nil, io.EOF
		}
		if strings.IndexByte(keys, buffer[0]) >= 0 {
			return buffer[:1], nil
		}
	}
}

// EditLine reads a line in a line editor that initially contains initialText. The editor starts empty if initialText
// exceeds maxInitialTextBytes or needs escaping. Edit returns "" for Ctrl-C.
func (a Prompter) EditLine(prompt, initialText string) (string, error) {
	if len(initialText) > maxInitialTextBytes || safetext.EscapeLine(initialText) != initialText {
		initialText = ""
	}

	line, err := a.withRawTerminal(func(tty *os.File) ([]byte, error) {
		stream := struct {
			io.Reader
			io.Writer
		}{
			Reader: io.MultiReader(strings.NewReader(initialText), tty),
			Writer: a.Out,
		}
		editor := term.NewTerminal(stream, prompt+" ")

		width, height, _ := term.GetSize(int(tty.Fd()))
		if width > 0 {
			_ = editor.SetSize(width, height) // can fail only when redrawing a line
		}

		line, err := editor.ReadLine()
		return []byte(line), err
	})
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(a.Out)
		return "", nil
	}
	return strings.TrimSpace(string(line)), err
}

func (a Prompter) printPrompt(prompt string) {
	fmt.Fprint(a.Out, safetext.EscapeLine(strings.TrimSpace(prompt)), " ")
}

// withTerminal opens the controlling terminal and calls read.
func (a Prompter) withTerminal(read readFunc) ([]byte, error) {
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	tty, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot prompt without a controlling terminal: %w", err)
	}
	defer tty.Close()

	if originalState, err := term.GetState(int(tty.Fd())); err == nil {
		cancelRestore := context.AfterFunc(a.Ctx, func() { _ = term.Restore(int(tty.Fd()), originalState) })
		defer cancelRestore()
	}
	return read(tty)
}

// withRawTerminal is like withTerminal, with the terminal in raw mode during read.
func (a Prompter) withRawTerminal(read readFunc) ([]byte, error) {
	return a.withTerminal(func(tty *os.File) ([]byte, error) {
		originalState, err := term.MakeRaw(int(tty.Fd()))
		if err != nil {
			return nil, err
		}
		defer func() { _ = term.Restore(int(tty.Fd()), originalState) }() // fails only if the terminal is closed

		return read(tty)
	})
}
