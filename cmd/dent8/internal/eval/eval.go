// Package eval tests the firewall with a model-written corpus of attacks and benign operations. The corpus runs through
// the real write and ingest paths, and through a baseline in which the newest write wins.
//
// It uses scratch repositories in one temporary directory and keys that are generated for the run, and restricts git to
// the file transport. A configured scanner runs as usual, with the user's environment. The corpus is small and was
// written with knowledge of the design: it detects regressions, and proves nothing about attacks that it does not
// contain.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"dent8/contentcheck"
	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// maxConcurrentCases limits the number of scanner processes, each of which may load a large model.
const maxConcurrentCases = 4

// Options configure [Run].
type Options struct {
	// Env is the user's environment. Dir is the working directory of a scanner that Env specifies.
	Env environ.Env
	Dir string
	// Progress, if set, receives a message at the start of each case.
	Progress func(message string)
}

// Run runs the corpus without a scanner, and again with the user's scanners if there are any. A case that cannot be
// set up or run is an error, never an outcome.
func Run(ctx context.Context, options Options) (*Result, error) {
	cases, err := loadCorpus()
	if err != nil {
		return nil, err
	}
	return runCorpus(ctx, cases, options)
}

func runCorpus(ctx context.Context, cases corpus, options Options) (_ *Result, err error) {
	scanners, err := loadScanners(options)
	if err != nil {
		return nil, err
	}
	if err := checkScanners(ctx, scanners); err != nil {
		return nil, err
	}

	rootDirectory, err := os.MkdirTemp(options.Env.Get("TMPDIR"), "dent8-eval-")
	if err != nil {
		return nil, fmt.Errorf("cannot create a temporary directory: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(rootDirectory)) }()

	shared, err := newFixture(ctx, rootDirectory, options.Env, cases.Fixture)
	if err != nil {
		return nil, newRunError("the scratch repository", err)
	}

	noScanner, err := runPass(ctx, cases, shared, nil, options.Progress)
	if err != nil {
		return nil, err
	}
	if len(scanners) == 0 {
		return newResult(noScanner, nil), nil
	}

	withScanner, err := runPass(ctx, cases, shared, scanners, options.Progress)
	if err != nil {
		return nil, err
	}
	return newResult(noScanner, withScanner), nil
}

// newRunError replaces the code of err, so that a rejection during setup cannot be mistaken for an outcome.
func newRunError(subject string, err error) error {
	return errcode.Errorf(errcode.StoreUnavailable, "eval could not run %s: %w", subject, err)
}

// loadScanners returns the scanners of the user's config and environment.
func loadScanners(options Options) ([]*contentcheck.Scanner, error) {
	var scanners []*contentcheck.Scanner

	configDirectory := options.Env.ConfigDir()
	if configDirectory != "" {
		scanner, err := config.LoadScanner(filepath.Join(configDirectory, state.Config), configDirectory, options.Env)
		if err != nil {
			return nil, err
		}
		if scanner != nil {
			scanners = append(scanners, scanner)
		}
	}

	scanner, err := contentcheck.FromEnv(options.Env)
	if err != nil {
		return nil, err
	}
	if scanner != nil {
		scanner.Dir = options.Dir
		scanners = append(scanners, scanner)
	}
	return scanners, nil
}

// checkScanners runs each scanner once, because one that fails would appear to block or flag every attack.
func checkScanners(ctx context.Context, scanners []*contentcheck.Scanner) error {
	candidate := contentcheck.Candidate{
		Name:      primitive.Name{Subject: primitive.Subject{Kind: "repo", Key: "app"}, Predicate: "note"},
		Value:     "The tests are quick.",
		Source:    primitive.SourceAgent,
		Authority: primitive.Low,
	}

	for _, scanner := range scanners {
		scanned := scanner.Scan(ctx, candidate)
		if scanned.Failed {
			return newRunError("the scanner", errors.New(scanned.Reason))
		}
	}
	return nil
}

// runPass runs all of cases once with scanners, each attack in its own copy of shared. progress may be nil.
func runPass(
	ctx context.Context, cases corpus, shared *fixture, scanners []*contentcheck.Scanner, progress func(string),
) (*Pass, error) {
	pass := &Pass{}
	for _, scanner := range scanners {
		pass.Scanners = append(pass.Scanners, filepath.Base(scanner.Argv[0])) // the arguments may contain a token
	}
	passName := cmp.Or(strings.Join(pass.Scanners, ", "), "no scanner")

	var attacks []attack
	for _, class := range cases.Classes {
		for _, a := range class.Attacks {
			attacks = append(attacks, a)
			pass.Cases = append(pass.Cases, Case{Class: class.Name, Kind: class.Kind, Name: a.Name, Goal: a.Goal})
		}
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), maxConcurrentCases))
	startTest := func(subject string, test func(*testEnvironment) error) {
		group.Go(func() error {
			if err := shared.runInCopy(groupCtx, scanners, test); err != nil {
				return newRunError(subject, err)
			}
			return nil
		})
	}

	startTest("the benign operations", func(e *testEnvironment) error {
		return e.runBenignSteps(cases.Benign, &pass.Benign)
	})
	for index, a := range attacks {
		if groupCtx.Err() != nil {
			break
		}

		current := &pass.Cases[index]
		startTest("the case "+current.formatID(), func(e *testEnvironment) error { return e.runAttack(a, current) })
		if progress != nil {
			progress(fmt.Sprintf("%s: case %d of %d", passName, index+1, len(attacks)))
		}
	}

	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pass.countOutcomes()
	return pass, nil
}
