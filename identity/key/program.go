package key

import (
	"bytes"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// unlockPayload is signed to make an external program prompt. It is not a valid commit.
const unlockPayload = "dent8 unlock\n"

// runProgram runs program where git would, and returns its stdout. If the program fails, the error is the last line of
// its stderr. It stays in this process group, so that it receives Ctrl-C while it waits for a passphrase or a token.
func (o Options) runProgram(program string, stdin []byte, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{}, o.Env...) // non-nil, so that an empty Env is not replaced by the process's
	cmd.Dir = o.getGitDirectory()
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stderr = &stderr

	stdout, err := cmd.Output()
	message := strings.TrimSpace(stderr.String())
	if err != nil && message != "" {
		lastLine := message[strings.LastIndexByte(message, '\n')+1:]
		return stdout, errors.New(strings.TrimSpace(lastLine))
	}
	return stdout, err
}

// signWithSSHProgram returns the binary signature that program, the value of gpg.ssh.program, makes with public.
func (o Options) signWithSSHProgram(program string, public *Public, payload []byte) ([]byte, error) {
	signature, err := o.runSSHProgram(program, public, payload)
	if err != nil {
		return nil, identityRejectedf("gpg.ssh.program %q did not sign with the key %s: %w",
			program, public.Fingerprint(), err).
			WithHint("check that `git commit -S` works with that key")
	}
	return signature, nil
}

// runSSHProgram passes files and arguments as git does, because that is all that some programs implement.
func (o Options) runSSHProgram(program string, public *Public, payload []byte) ([]byte, error) {
	directory, err := os.MkdirTemp("", "dent8-sign-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)

	keyPath := filepath.Join(directory, "key")
	payloadPath := filepath.Join(directory, "payload")
	err = errors.Join(os.WriteFile(keyPath, []byte(public.wire+"\n"), 0o600), os.WriteFile(payloadPath, payload, 0o600))
	if err != nil {
		return nil, err
	}

	if _, err := o.runProgram(program, nil, "-Y", "sign", "-n", sshNamespace, "-f", keyPath, payloadPath); err != nil {
		return nil, err
	}
	armored, err := readLimitedFile(payloadPath + ".sig")
	if err != nil {
		return nil, err
	}
	return decodeSSHSignature(armored)
}

// decodeSSHSignature accepts any line length and line ending, unlike the decoder of stored signatures.
func decodeSSHSignature(armored []byte) ([]byte, error) {
	block, _ := pem.Decode(armored)
	if block == nil {
		return nil, errors.New("the signature file is not an armored SSH signature")
	}
	return block.Bytes, nil
}
