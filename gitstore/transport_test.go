package gitstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

const authenticationHint = "sign in"

func TestTransportModifiesOneRef(t *testing.T) {
	clone, remote := newCloneAndRemote(t)
	clone.dir.Git("config", "--add", "remote.origin.fetch", "+refs/example/*:refs/example/*")
	clone.dir.Git("config", "remote.origin.mirror", "true")
	clone.dir.Git("config", "fetch.prune", "true")
	clone.dir.Git("config", "fetch.pruneTags", "true")
	clone.dir.Git("tag", "local")
	clone.dir.Write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
	remote.dir.Git("tag", "remote", "main")

	commits := clone.appendCommits("local", 2)
	testrepo.RequireNoError(t, clone.repo.Push(t.Context(), origin, commits[0].ID, logRef))
	requireEqual(t, clone.fetchLog(), commits[0].ID)
	requireEqual(t, clone.readTip(), commits[1].ID)
	requireEqual(t, clone.dir.Git("tag"), "local\nv1")
	requireEqual(t, remote.dir.Git("tag"), "remote\nv1")
	requireNotExist(t, clone.dir.Join(".git/FETCH_HEAD"))

	unrelated := remote.buildCommit("unrelated history")
	testrepo.RequireNoError(t, remote.repo.StoreCommits(unrelated))
	testrepo.RequireNoError(t, remote.repo.UpdateRef(logRef, remote.readTip(), unrelated.ID))
	requireEqual(t, clone.fetchLog(), unrelated.ID)

	clone.dir.Write(".git/"+trackingRef, "")
	requireEqual(t, clone.fetchLog(), unrelated.ID)
}

func TestFetchCompletesShallowHistory(t *testing.T) {
	clone, remote := newCloneAndRemote(t, "--depth=1")
	commits := remote.appendCommits("remote", 3)
	clone.dir.Git("fetch", "-q", "--depth=1", "origin", logRef+":"+trackingRef)
	_, err := clone.collectCommits(remote.readTip())
	requireErrorIs(t, err, ErrShallow)

	clone.dir.Git("update-ref", logRef, trackingRef)
	downstream := openFixture(testrepo.NewRepo(t))
	downstream.dir.Git("remote", "add", "origin", clone.dir.Path)
	_, err = downstream.repo.Fetch(t.Context(), origin, logRef, trackingRef)
	requireErrorIs(t, err, ErrShallow)

	requireEqual(t, clone.fetchLog(), remote.readTip())
	clone.requireWalk(commits)
	requireEqual(t, clone.dir.Git("rev-list", "--count", "main"), "1")
}

func TestPushFromPartialClone(t *testing.T) {
	clone, remote := newCloneAndRemote(t, "--filter=tree:0")
	commits := remote.appendCommits("remote", 2)
	testrepo.RequireNoError(t, clone.repo.UpdateRef(logRef, "", clone.fetchLog()))
	clone.requireWalk(append(commits, clone.appendCommits("local", 1)...))

	clone.pushLog()
	clone.requireCleanFsck()
	remote.requireCleanFsck()
}

// pushOnRemoteTip fetches the log and pushes one commit whose parent is the fetched tip.
func (f fixture) pushOnRemoteTip(message string) error {
	tip, err := f.repo.Fetch(f.t.Context(), origin, logRef, trackingRef)
	if err != nil {
		return err
	}
	commit := f.buildCommit(message, toParents(tip)...)
	if err := f.repo.StoreCommits(commit); err != nil {
		return err
	}
	return f.repo.Push(f.t.Context(), origin, commit.ID, logRef)
}

func TestConcurrentTransfers(t *testing.T) {
	for _, refFormat := range []string{"files", "reftable"} {
		t.Run(refFormat, func(t *testing.T) {
			var flags []string
			if refFormat == "reftable" {
				testrepo.NewGit(t)
				flags = []string{"--ref-format=reftable"}
			}
			remote := openFixture(testrepo.Origin(t, flags...))
			clone := openFixture(remote.dir.Clone(flags...))

			var writers sync.WaitGroup
			for writer := range 4 {
				writers.Go(func() {
					err := ErrPushRace
					for errors.Is(err, ErrPushRace) {
						err = clone.pushOnRemoteTip(fmt.Sprint(writer))
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			writers.Wait()
			requireEqual(t, remote.dir.Git("rev-list", "--count", logRef), "4")

			remote.dir.Write(strings.TrimPrefix(remote.repo.refs.lockPath(logRef), remote.dir.Path), "")
			requireErrorIs(t, clone.pushOnRemoteTip("remote is locked"), ErrPushRace)
		})
	}
}

func TestRemoteThatAcceptsOnlyBranches(t *testing.T) {
	const updateHook = "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo \"branches only, $SUFFIX\"; exit 1 ;; esac\n"

	clone, remote := newCloneAndRemote(t)
	remote.dir.Write("hooks/update", updateHook)
	clone.appendCommits("local", 1)
	transport := Transport{Remote: "origin", Env: []string{"SUFFIX=from env"}, FallbackBranch: logBranch}
	err := clone.repo.Push(t.Context(), transport, clone.readTip(), logRef)
	requireGitStderr(t, err, "branches only, from env")
	requireHint(t, err, logBranch)

	testrepo.RequireNoError(t, clone.repo.Push(t.Context(), origin, clone.readTip(), logBranch))
	tip, err := clone.repo.Fetch(t.Context(), Transport{Remote: "origin", Interactive: true}, logBranch, trackingRef)
	testrepo.RequireNoError(t, err)
	requireEqual(t, tip, clone.readTip())
}

func TestTransportRejectsInvalidArguments(t *testing.T) {
	clone, remote := newCloneAndRemote(t)
	clone.appendCommits("local", 1)
	clone.pushLog()

	_, err := clone.repo.Fetch(t.Context(), Transport{Remote: "--upload-pack=touch ran"}, logRef, trackingRef)
	requireErrorCode(t, err, errcode.InvalidArgument)
	requireErrorIs(t, clone.repo.Push(t.Context(), origin, "", logRef), errInvalidID)
	requireEqual(t, remote.readTip(), clone.readTip())
}

func respondUnauthorized(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
	w.WriteHeader(http.StatusUnauthorized)
}

func TestUnreachableRemotes(t *testing.T) {
	clone, _ := newCloneAndRemote(t)
	clone.appendCommits("local", 1)
	clone.fetchLog()
	fetchAndPush := func(ctx context.Context, transport Transport, url string) []error {
		clone.dir.Git("remote", "set-url", "origin", url)
		_, fetchErr := clone.repo.Fetch(ctx, transport, logRef, trackingRef)
		return []error{fetchErr, clone.repo.Push(ctx, transport, clone.readTip(), logRef)}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/stalled") {
			<-request.Context().Done()
		}
		respondUnauthorized(w)
	}))
	defer server.Close() // blocks until the stalled requests end, which requires that git's children have exited

	clone.dir.Git("config", "core.askPass", clone.dir.Write("askpass", "#!/bin/sh\ntouch prompted\n"))
	for _, url := range []string{server.URL, strings.Replace(server.URL, "://", "://me:hunter2@", 1)} {
		for _, err := range fetchAndPush(t.Context(), origin, url) {
			requireHint(t, err, authenticationHint)
			requireEqual(t, strings.Contains(err.Error(), "hunter2"), false)
			requireNotExist(t, clone.dir.Join("prompted"))
		}
	}

	withIdleTimeout := Transport{Remote: "origin", IdleTimeout: 200 * time.Millisecond}
	for _, err := range fetchAndPush(t.Context(), withIdleTimeout, server.URL+"/stalled") {
		requireErrorIs(t, err, errIdleTimeout)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	for _, err := range fetchAndPush(ctx, origin, server.URL+"/stalled") {
		requireErrorIs(t, err, context.DeadlineExceeded)
	}

	// The mock opens no connection, and fails as ssh does without a terminal.
	const mockSSH = "#!/bin/sh\n(: </dev/tty) 2>/dev/null || echo 'Host key verification failed.' >&2\nexit 255\n"
	clone.dir.Git("config", "core.sshCommand", clone.dir.Write("ssh", mockSSH))
	for _, err := range fetchAndPush(t.Context(), origin, "ssh://host.invalid/repo") {
		requireHint(t, err, authenticationHint)
	}

	for _, err := range fetchAndPush(t.Context(), origin, clone.dir.Join("absent")) {
		requireGitStderr(t, err, "does not appear to be a git repository")
	}
}

func TestAskpassFromEnvironmentSuppliesToken(t *testing.T) {
	var token atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		token.Store(password)
		respondUnauthorized(w)
	}))
	defer server.Close()

	dir := testrepo.NewRepo(t)
	dir.Git("remote", "add", "origin", server.URL)
	f := openFixture(dir.With("GIT_ASKPASS=" + dir.Write("askpass", "#!/bin/sh\necho from-ci\n")))
	_, err := f.repo.Fetch(t.Context(), origin, logRef, trackingRef)
	requireHint(t, err, authenticationHint)
	requireEqual(t, token.Load(), any("from-ci"))
}

func TestRedactCredentials(t *testing.T) {
	actual := redactCredentials("at 'https://me:p@ss/w@host/x' or ssh://token@host, not me@example.com")
	requireEqual(t, actual, "at 'https://host/x' or ssh://host, not me@example.com")
}

func TestSetFetchSpec(t *testing.T) {
	const refspec = "+refs/example/*:" + trackingPrefix + "origin/*"

	clone, remote := newCloneAndRemote(t)
	clone.dir.Git("config", "--add", "remote.origin.fetch", "+refs/heads/example/*:"+trackingPrefix+"origin/*")
	clone.dir.Git("config", "--add", "remote.origin.fetch", "+refs/old/*:"+trackingPrefix+"old/*")
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if err := clone.repo.SetFetchSpec(t.Context(), "origin", trackingPrefix, refspec); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	refspecs := clone.dir.Git("config", "--get-all", "remote.origin.fetch")
	requireEqual(t, refspecs, "+refs/heads/*:refs/remotes/origin/*\n"+refspec)

	remote.appendCommits("remote", 1)
	clone.dir.Git("pull", "-q")
	requireEqual(t, clone.dir.Git("rev-parse", trackingRef), string(remote.readTip()))

	testrepo.RequireNoError(t, clone.repo.UpdateRef(logRef, "", remote.readTip()))
	clone.appendCommits("local", 1)
	clone.pushLog()
	requireEqual(t, clone.dir.Git("rev-parse", trackingRef), string(clone.readTip()))

	requireErrorCode(t, clone.repo.SetFetchSpec(t.Context(), "other", trackingPrefix, refspec), errcode.InvalidArgument)
	remotes, err := clone.repo.ListRemotes(t.Context())
	testrepo.RequireNoError(t, err)
	requireEqual(t, remotes, []string{"origin"})
}

func TestHasRemoteConfig(t *testing.T) {
	clone, _ := newCloneAndRemote(t)
	clone.dir.Git("remote", "add", "Fork", "../fork")
	cases := map[string]bool{"origin": true, "Fork": true, "fork": false, "Origin": false, "": false}
	for name, expected := range cases {
		if actual := clone.repo.HasRemoteConfig(name); actual != expected {
			t.Errorf("HasRemoteConfig(%q) = %t, expected %t", name, actual, expected)
		}
	}
}
