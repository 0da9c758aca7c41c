// Package vectors makes the test vectors of docs/format.md, and holds dent8's
// reader to them. Only this file uses dent8's code.
package vectors

import (
	"crypto"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dent8/firewall"
	"dent8/firewall/ledger"
	"dent8/gitstore"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

var update = flag.Bool("update", false, "write the vectors again")

// It is the one test that is not parallel, so the others read what it has written.
func TestTheFilesAreWhatTheGeneratorMakes(t *testing.T) {
	files := map[string]string{}
	for name, index := range map[string]any{"commits.json": commits(files), "histories.json": histories(files), "names.json": names()} {
		files[name] = string(must(json.Marshal(index, jsontext.WithIndent("  ")))) + "\n"
	}
	for name, want := range files {
		if *update {
			testrepo.RequireNoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
			testrepo.RequireNoError(t, os.WriteFile(name, []byte(want), 0o644))
		}
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s differs (%v); format 1 is frozen, so run -update only to add vectors", name, err)
		}
	}
}

func index[T any](t *testing.T, name string) (vectors T) {
	t.Parallel()
	testrepo.RequireNoError(t, json.Unmarshal(must(os.ReadFile(name)), &vectors))
	return vectors
}

// load stores commit objects in a repository, and returns the ids that git gives them.
func load(d *testrepo.Dir, files []string) []string {
	var paths strings.Builder
	for _, file := range files {
		paths.WriteString(must(filepath.Abs(file)) + "\n")
	}
	return strings.Fields(d.Run(paths.String(), "git", "hash-object", "-t", "commit", "-w", "--literally", "--stdin-paths"))
}

func read(t *testing.T, repo *gitstore.Repo, log, id string) (content ledger.Content, inert error) {
	reader := &ledger.Reader{Log: gitstore.ID(log)}
	testrepo.RequireNoError(t, repo.WalkCommits(t.Context(), gitstore.ID(id), nil, ledger.MaxBytes, func(c *gitstore.Commit) error {
		if string(c.ID) == id {
			content, inert = reader.Read(c)
		}
		return nil
	}))
	return content, inert
}

func TestCommits(t *testing.T) {
	vectors, d := index[commitVectors](t, "commits.json"), testrepo.NewRepo(t)
	var files []string
	for _, v := range vectors.Commits {
		files = append(files, v.File)
	}
	ids, repo := load(d, files), must(gitstore.Open(d.Path, d.Env))
	for i, v := range vectors.Commits {
		content, err := read(t, repo, vectors.Log, ids[i])
		var events []string
		for _, e := range content.Trust {
			events = append(events, e.ID.String())
		}
		for _, e := range content.Facts {
			events = append(events, e.ID.String())
		}
		if t.Log(v.File, err); ids[i] != v.ID || (err != nil) != v.Inert || !slices.Equal(events, v.Events) {
			t.Errorf("%s: got commit %s with events %v (%v), want %+v", v.File, ids[i], events, err, v)
		}
	}
}

// Vectors at these limits would be megabytes, so they are made here and not kept.
func TestCommitLimits(t *testing.T) {
	t.Parallel()
	w, d := newWriter(crypto.SHA1), testrepo.NewRepo(t)
	key := sshEd25519("git") // its signatures have one length
	line := w.line(key, "claim", claim, "").line
	sized := func(size int) string {
		payload := w.payload(w.log, key, line)
		return w.sign(key, swap(payload, "\nvector", "\nvector"+strings.Repeat("s", size-len(w.sign(key, payload)))))
	}
	repeated := func(n int) string { return w.commit(w.log, key, slices.Repeat([]string{line}, n)...) }
	load(d, []string{d.Write("genesis", w.genesis)})
	for i, commit := range []string{repeated(1000), repeated(1001), sized(4 << 20), sized(4<<20 + 1)} {
		id := load(d, []string{d.Write("commit", commit)})[0]
		if _, err := read(t, must(gitstore.Open(d.Path, d.Env)), w.log, id); (err != nil) != (i%2 == 1) {
			t.Errorf("commit %d: %v", i, err)
		}
	}
}

func TestHistories(t *testing.T) {
	for _, v := range index[[]historyVector](t, "histories.json") {
		t.Run(v.Name, func(t *testing.T) {
			d := testrepo.NewRepo(t, "--object-format="+v.ObjectFormat)
			ids := load(d, v.Commits)
			d.Git("update-ref", firewall.Ref, ids[len(ids)-1])
			d.Write(".dent8/config.toml", `log = "`+ids[0]+"\"\n")
			fw := must(firewall.Open(firewall.Options{Dir: d.Path, Env: d.Env, Clock: func() time.Time { return time.UnixMilli(v.Now) }}))
			var believed []belief
			for _, f := range must(fw.Context(t.Context(), firewall.ContextOptions{})).Facts {
				believed = append(believed, belief{f.FactID.String(), f.ContestedBy > 0, f.Taint != ""})
			}
			if slices.SortFunc(believed, byID); !slices.Equal(believed, v.Believed) {
				t.Errorf("believed %v\nwant %v", believed, v.Believed)
			}
			var void []string
			for _, e := range must(fw.Reader.ListEvents(t.Context(), 0)).Events {
				if e.Void {
					void = append(void, e.EventID.String())
				}
			}
			if slices.Sort(void); !slices.Equal(void, v.Void) {
				t.Errorf("void %v\nwant %v", void, v.Void)
			}
		})
	}
}

func TestNames(t *testing.T) {
	for _, v := range index[[]nameVector](t, "names.json") {
		n := primitive.Name{Subject: primitive.Subject{Kind: v.Kind, Key: v.Key}, Predicate: v.Predicate}
		err, got := n.Validate(), n.Stream().Name()
		if (err != nil) != (v.Stream == nil) || err == nil && *v.Stream != [3]string{got.Subject.Kind, got.Subject.Key, got.Predicate} {
			t.Errorf("%+q: got %+q, %v", n, got, err)
		}
	}
}
