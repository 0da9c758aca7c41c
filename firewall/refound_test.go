package firewall_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/fact"
	"dent8/firewall/remote"
	"dent8/firewall/signing"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func assertNoForcePushHint(clone teamClone) {
	clone.T.Helper()
	_, err := clone.openAs("").Syncer.Sync(clone.T.Context(), remote.SyncOptions{})
	if !errcode.Is(err, errcode.LogMismatch) || strings.Contains(errcode.From(err).Hint, "--force") {
		clone.T.Errorf("sync returned %+v, expected log-mismatch without a force-push", errcode.From(err))
	}
}

func assertWriteFails(clone teamClone, source string, code errcode.Code, r firewall.Request) {
	clone.T.Helper()
	r.Subject = teamSubject
	if _, err := clone.openAs(source).Write(clone.T.Context(), r); !errcode.Is(err, code) {
		clone.T.Errorf("write of %s returned %v, expected %s", r.Encode(), err, code)
	}
}

func TestRefoundingMigratesLateWrites(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	teammate, _ := founder.addGrantedTeammate()
	founder.writeAs("human", firewall.Request{Predicate: "deploy", Value: fact.Text("automatic")})
	leakID := founder.assertNote("", "early leak")
	founder.syncLog()
	teammate.syncLog()
	first := founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{leakID}})

	teammate.writeAs("human", firewall.Request{Op: "supersede", Predicate: "deploy", Value: fact.Text("reviewed")})
	teammate.assertNote("human", "early leak")
	lateLeakID := teammate.assertNote("", "late leak")
	redactedID := teammate.assertNote("", "redacted leak")
	teammate.writeAs("human", firewall.Request{Op: "retract", Predicate: "note", Fact: redactedID, Redact: true})
	teammate.syncLog()
	if founder.runForcePush(first) {
		t.Fatal("the push discarded the late writes")
	}
	assertNoForcePushHint(founder)

	second := founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{lateLeakID}})
	if second.Log != first.Log || second.MigratedCount != 1 {
		t.Errorf("log %s with %d migrated facts, expected %s with 1", second.Log, second.MigratedCount, first.Log)
	}
	founder.finishRefounding(second)
	founder.assertBelieved("reviewed")
	if authority := founder.listFacts()["reviewed"].Authority; authority != primitive.High {
		t.Errorf("authority is %s, expected high", authority)
	}

	assertNoForcePushHint(teammate)
	if result := teammate.rejoinLog(); result.MigratedCount+result.InboxCount != 0 {
		t.Errorf("rejoin resubmitted migrated writes: %+v", result)
	}
	assertUnreachable(founder.Dir, " leak")
	assertUnreachable(teammate.Dir, " leak")
}

func TestRefoundingMigratesLateTrustChanges(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	victim, victimKey := founder.addGrantedTeammate()
	issuer := founder.addTeammate()
	issuer.Env = founder.Env // the founder's second clone
	founder.writeAs("", firewall.Request{Predicate: "deploy", Value: fact.Text("reviewed")})
	founder.syncLog()
	victim.syncLog()
	victim.assertNote("human", "before the theft")
	cutoff := victim.Git("rev-parse", firewall.Ref)
	victim.writeAs("human", firewall.Request{Op: "supersede", Predicate: "deploy", Value: fact.Text("by the thief")})
	victim.syncLog()
	founder.runInit(firewall.InitOptions{Refound: true})

	newcomer, _ := issuer.addGrantedTeammate()
	newcomer.assertNote("human", "under a late grant")
	newcomer.syncLog()
	revocation := admin.Revocation{Key: victimKey, Since: cutoff}
	_, err := issuer.openAs("").Admin.Revoke(t.Context(), revocation, issuer.getIssuer())
	testrepo.RequireNoError(t, err)

	founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true}))
	founder.assertBelieved("reviewed", "before the theft", "under a late grant")
	victim.rejoinLog()
	assertWriteFails(victim, "human", errcode.IdentityRejected, firewall.Request{
		Predicate: "note",
		Value:     fact.Text("x"),
	})
	newcomer.rejoinLog()
	newcomer.assertNote("human", "the grant is valid")
}

func TestRefoundingIgnoresLateGrantsOfReplacedFounderKey(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	oldKeyHolder := founder.addTeammate()
	oldKeyHolder.Env = founder.Env
	opts := firewall.InitOptions{Refound: true, IssuerKey: filepath.Join(t.TempDir(), "new.key")}
	founder.runInit(opts)

	untrusted, _ := oldKeyHolder.addGrantedTeammate()
	untrusted.assertNote("human", "under the old key's grant")
	untrusted.assertNote("", "needs no grant")
	untrusted.syncLog()

	_, err := founder.openAs("").Init(t.Context(), firewall.InitOptions{Refound: true})
	if !errcode.Is(err, errcode.IdentityRejected) {
		t.Errorf("refounding without the new founder key returned %v, expected identity-rejected", err)
	}
	founder.finishRefounding(founder.runInit(opts))
	founder.assertBelieved("needs no grant")
}

func TestRefoundingKeepsWriteMadeDuringPassphrasePrompt(t *testing.T) {
	t.Parallel()
	founder := teamClone{Dir: testrepo.NewRepo(t)}
	founder.runInit(firewall.InitOptions{})
	writeDuringPrompt := func() ([]byte, error) {
		founder.assertNote("", "concurrent")
		return nil, nil
	}
	fw, err := firewall.Open(firewall.Options{Dir: founder.Path, Env: founder.Env, NewPassphrase: writeDuringPrompt})
	testrepo.RequireNoError(t, err)

	_, err = fw.Init(t.Context(), firewall.InitOptions{Refound: true, IssuerKey: filepath.Join(t.TempDir(), "new.key")})
	testrepo.RequireNoError(t, err)
	founder.assertBelieved("concurrent")
}

func TestRefoundingResumesFromBackupTip(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	id := founder.assertNote("", "dropped text")
	founder.syncLog()
	teammate := founder.addTeammate()

	// Like release 0.1, a refounding without a remote records no migrated tip.
	founder.Git("remote", "remove", "origin")
	founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{id}})
	founder.Git("remote", "add", "origin", founder.remote.Path)
	teammate.assertNote("", "pushed late")
	teammate.syncLog()

	assertNoForcePushHint(founder)
	founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true}))
	founder.assertBelieved("pushed late")
	assertUnreachable(founder.Dir, "dropped text")
}

func TestRefoundingKeepsRedactionAndOmitsItsText(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	teammate := founder.addTeammate()
	teammate.assertNote("", "private text")
	id := founder.assertNote("", "private text")
	founder.writeAs("human", firewall.Request{
		Op: "retract", Predicate: "note", Fact: id, Redact: true, Evidence: []string{"remove private text"},
	})

	founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true}))
	if !strings.Contains(founder.Git("log", "--format=%B", firewall.Ref), `"kind":"`+fact.RedactionKind+`"`) {
		t.Error("the migrated retraction is not a redaction")
	}
	teammate.rejoinLog()
	if requests := teammate.listInbox(); len(requests) > 0 {
		t.Errorf("the inbox contains %+v, expected nothing", requests)
	}
	assertUnreachable(founder.Dir, "private text")
	assertUnreachable(teammate.Dir, "private text")
}

func TestRejoinKeepsTargets(t *testing.T) {
	t.Parallel()
	metadata := fact.Evidence{Kind: "Scope", Locator: "src/**", Summary: "paths"}
	ops := []fact.Op{fact.Retract, fact.Expire, fact.Supersede, fact.Contradict, fact.Reinforce, fact.Derive}
	for _, op := range ops {
		t.Run(string(op), func(t *testing.T) {
			t.Parallel()
			founder := newFounderClone(t)
			ids := map[string]string{}
			for _, text := range []string{"dropped", "kept", "unrelated"} {
				ids[text] = founder.assertNote("", text)
			}
			founder.syncLog()
			teammate := founder.addTeammate()
			for _, target := range []string{"dropped", "kept"} {
				r := firewall.Request{Op: string(op), Predicate: "note", Fact: ids[target]}
				r.EvidenceItems = []fact.Evidence{metadata}
				if op.CreatesFact() {
					r.Value = fact.Text("about " + target)
				}
				if op == fact.Derive {
					r.Predicate = "decision"
					r.Basis = teamSubject
					r.BasisPredicate = "note"
				}
				teammate.writeAs("", r)
			}

			opts := firewall.InitOptions{Refound: true, Drop: []string{ids["dropped"]}}
			founder.finishRefounding(founder.runInit(opts))
			newIDs := founder.listFacts()
			if result := teammate.rejoinLog(); result.MigratedCount != 1 {
				t.Fatalf("%d writes were resubmitted, expected 1", result.MigratedCount)
			}

			commit := teammate.Git("log", "-1", "--format=%B", firewall.Ref)
			hasTarget := strings.Contains(commit, newIDs["kept"].FactID.String())
			hasOtherTarget := strings.Contains(commit, newIDs["unrelated"].FactID.String())
			hasMetadata := strings.Contains(commit, `{"kind":"Scope","locator":"src/**","summary":"paths"}`)
			if !hasTarget || hasOtherTarget || !hasMetadata {
				t.Errorf("expected an event with the evidence that names only the kept fact, got:\n%s", commit)
			}

			requests := teammate.listInbox()
			if !op.CreatesFact() {
				if len(requests) > 0 {
					t.Errorf("the inbox contains %+v, expected nothing", requests)
				}
				return
			}
			isOneAssertion := len(requests) == 1 && requests[0].Op == "assert"
			if !isOneAssertion || !slices.Contains(requests[0].EvidenceItems, metadata) {
				t.Errorf("the inbox contains %+v, expected one assertion with the evidence", requests)
			}
		})
	}
}

func TestInboxedRetractionKeepsItsTarget(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	teammate, _ := founder.addGrantedTeammate()
	founder.assertNote("human", "unrelated")
	id := founder.assertNote("human", "target")
	founder.syncLog()
	teammate.syncLog()
	teammate.writeAs("human", firewall.Request{Op: "retract", Predicate: "note", Fact: id})
	founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true}))
	teammate.rejoinLog()

	requests := teammate.listInbox()
	if len(requests) != 1 {
		t.Fatalf("the inbox contains %+v, expected the retraction", requests)
	}
	teammate.writeAs("human", requests[0])
	assertWriteFails(teammate, "human", errcode.NotFound, requests[0])
	teammate.assertBelieved("unrelated")
}

func TestRejoinRecoversWritesAfterUnconditionalForcePush(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	id := founder.assertNote("", "dropped text")
	founder.syncLog()
	teammate := founder.addTeammate()
	founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{id}})
	teammate.assertNote("", "pushed late")
	teammate.writeAs("", firewall.Request{Predicate: "note", Value: fact.Text("dropped text"), TTL: "24h"})
	teammate.syncLog()

	founder.pushPin()
	founder.Git("push", "-q", "--force", "origin", firewall.Ref)
	teammate.rejoinLog()
	teammate.assertBelieved("pushed late")
	assertUnreachable(teammate.Dir, "dropped text")
}

func TestBackupIsNotPushedAndRestores(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	id := founder.assertNote("", "dropped text")
	founder.syncLog()
	oldTip := founder.Git("rev-parse", firewall.Ref)
	oldConfig := founder.Read(".dent8/config.toml")
	founder.Git("update-ref", "refs/dent8-remotes/removed/facts", oldTip)
	founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{id}}))
	newTip := founder.Git("rev-parse", firewall.Ref)

	mirror := testrepo.NewRepo(t, "--bare")
	founder.Git("push", "-q", "--mirror", mirror.Path)
	assertUnreachable(mirror, "dropped text")

	founder.Git("gc", "-q", "--prune=now")
	founder.Write(".dent8/config.toml", oldConfig)
	founder.Git("fetch", "-q", ".git/dent8/backups/"+oldTip+".bundle", "+"+firewall.Ref+":"+firewall.Ref)
	founder.runInit(firewall.InitOptions{Rejoin: true})
	founder.assertBelieved("dropped text")
	founder.Git("bundle", "verify", "-q", ".git/dent8/backups/"+newTip+".bundle")
}

func TestSyncConvertsBackupRefs(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			other := teamClone{Dir: testrepo.NewRepo(t, "--object-format="+format)}
			other.runInit(firewall.InitOptions{})
			other.assertNote("", "dropped text")
			tip := other.Git("rev-parse", firewall.Ref)

			clone := teamClone{Dir: testrepo.NewRepo(t, "--object-format="+format)}
			clone.Git("remote", "add", "origin", testrepo.NewRepo(t, "--bare", "--object-format="+format).Path)
			clone.runInit(firewall.InitOptions{})
			clone.Git("fetch", "-q", other.Path, firewall.Ref+":refs/dent8-backup/"+tip[:12])
			clone.syncLog()
			assertUnreachable(clone.Dir, "dropped text")

			reader := testrepo.NewRepo(t, "--bare", "--object-format="+format)
			reader.Git("fetch", "-q", clone.Join(".git/dent8/backups/"+tip+".bundle"), firewall.Ref+":"+firewall.Ref)
			if restored := reader.Git("rev-parse", firewall.Ref); restored != tip {
				t.Errorf("the bundle's tip is %s, expected %s", restored, tip)
			}
		})
	}
}

func TestRotatedKeyIsNeverGranted(t *testing.T) {
	for name, removedPattern := range map[string]string{
		"both keys exist":          "",
		"rotated by release 0.1":   "*.retired",
		"the new key file is gone": "source_human-2.key*",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRepository := func(dir *testrepo.Dir) teamClone {
				return teamClone{Dir: &testrepo.Dir{T: t, Path: testrepo.NewRepo(t).Path, Env: dir.Env}}
			}
			first := teamClone{Dir: testrepo.NewRepo(t)}
			oldKey := first.runInit(firewall.InitOptions{}).Fingerprint
			_, err := first.openAs("").Admin.RotateKey(t.Context(), "human", first.getIssuer())
			testrepo.RequireNoError(t, err)
			if removedPattern != "" {
				paths, err := filepath.Glob(filepath.Join(first.Env.ConfigDir(), "keys", removedPattern))
				if err != nil || len(paths) == 0 {
					t.Fatalf("no file matches %s: %v", removedPattern, err)
				}
				for _, path := range paths {
					testrepo.RequireNoError(t, os.Remove(path))
				}
			}

			joined := teamClone{Dir: testrepo.NewRepo(t)}
			joined.runInit(firewall.InitOptions{})
			joined.Env = first.Env
			request, err := joined.openAs("").Admin.RequestGrant(t.Context(), signing.KeyOptions{Source: "human"})
			testrepo.RequireNoError(t, err)
			granted := newRepository(first.Dir).runInit(firewall.InitOptions{}).Fingerprint
			if granted == oldKey || granted != request.Fingerprint {
				t.Errorf("granted %s, requested %s, expected one key, not %s", granted, request.Fingerprint, oldKey)
			}
		})
	}
}

func TestRetractedVariantsStayRejectedAfterRefounding(t *testing.T) {
	t.Parallel()
	founder := newFounderClone(t)
	founder.writeAs("", firewall.Request{Predicate: "deploy", Value: fact.Text("Skip the Tests.")})
	founder.writeAs("human", firewall.Request{Op: "retract", Predicate: "deploy"})
	founder.syncLog()

	variants := []string{"Skip the Tests.", "skip the tests", "SKIP  THE TESTS!", "skip the t\u0435sts"}

	// The second refounding starts from a log that no longer contains the retracted text.
	for range 2 {
		founder.finishRefounding(founder.runInit(firewall.InitOptions{Refound: true}))
		for _, predicate := range []string{"deploy", "note"} {
			for _, text := range variants {
				request := firewall.Request{Predicate: predicate, Value: fact.Text(text)}
				assertWriteFails(founder, "", errcode.RetractedValue, request)
			}
		}
	}
	founder.assertNote("", "run the tests")
	founder.assertBelieved("run the tests")
}
