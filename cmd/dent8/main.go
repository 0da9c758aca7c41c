// Command dent8 is a memory firewall for coding agents: one signed, arbitrated base of facts about a repository,
// stored on a git ref.
//
// Each command has a file that defines its flags, calls package firewall and prints the result. root.go lists the
// commands, parse.go classifies the arguments, and output.go maps the status of a result to an exit code.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptGracePeriod is the time for which the process may keep running after an interrupt.
const interruptGracePeriod = 200 * time.Millisecond

// version is set by the build for a release.
var version = "0.1.0"

func main() {
	delayFirstCollection()

	ctx, cancel := context.WithCancel(context.Background())
	go exitOnInterrupt(cancel)

	a := &app{env: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(ctx, os.Args[1:]))
}

// exitOnInterrupt waits for SIGINT or SIGTERM, calls cancel, and exits after interruptGracePeriod.
func exitOnInterrupt(cancel context.CancelFunc) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	<-signals

	cancel() // terminates scanners and git, which run in their own process groups
	time.Sleep(interruptGracePeriod)
	os.Exit(exitInterrupted)
}
