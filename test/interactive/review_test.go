package interactive

import (
	"testing"

	"dent8/internal/testrepo"
)

// assertReviewReasons checks the reasons of all items in the review queue, and returns the listing.
func assertReviewReasons(repo *testrepo.Dir, expected ...string) testrepo.Output {
	repo.T.Helper()
	return repo.RunJSON("review").AssertValues("items.*.reasons.*", expected...)
}

func getFirstItemID(repo *testrepo.Dir) string { return repo.RunJSON("review").Field("items.0.id") }

// runListedAction runs, in a shell, the command of one action of the first review item.
func runListedAction(repo *testrepo.Dir, actionIndex int) {
	repo.T.Helper()
	command := repo.RunJSON("review").CollectFields("items.0.actions.*.command")[actionIndex]
	repo.Exec("", "sh", "-c", command).RequireExitCode(0)
}

func TestInteractiveReviewHandlesEveryItemKind(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Write("Makefile", "test:\n\tgo test\n")
	repo.Commit("Add a Makefile")
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human")
	repo.RunDent8("assert", "repo:app", "test_command", "make test", "--cite", "Makefile:1-2", "--as", "human")
	repo.RunDent8("derive", "repo:app", "driver", "pgx", "--basis", "repo:app", "database", "--as", "human")
	repo.RunDent8("contradict", "repo:app", "host", "heroku")
	for _, predicate := range []string{"a", "b", "c", "d", "e"} {
		repo.RunDent8("assert", "repo:app", predicate, "guess "+predicate)
	}
	repo.Write("Makefile", "test:\n\tgo test -race\n")
	const proposal = `{"subject":"repo:app","predicate":"database","value":"mysql","authority":"canonical",` +
		`"source":"ci","evidence":["compose.yaml"]}`
	addToInbox(repo, proposal, "not json")
	repo.RunJSON("review").AssertFields(fields{"count": 9})

	// The session starts with the item count and the signer.
	term := openTerminal(t, repo).enterLine("dent8 review").waitForOutput("9", "Test", "source:human", "high")

	// A proposal is shown with its claimed authority, the write that accepting it makes, and the value it replaces.
	term.waitForOutput("inbox", `"mysql"`, "compose.yaml", "canonical", "ci")
	term.waitForOutput("supersede", "source:human", "high", `"postgres"`)
	term.pressMenuKey("?").waitForOutput(" a ", "authority").pressMenuKey("a").waitForOutput("ACCEPTED")
	term.waitForOutput("inbox", "not json").pressMenuKey("d")

	term.waitForOutput("contested repo:app host", `2 "heroku"`).pressMenuKey("1")
	term.waitForOutput("drifted", "Makefile:1-2", "+ go test -race", "2 go test -race").pressMenuKey("c")
	term.waitForOutput(`"guess a"`).pressMenuKey("p")
	term.waitForOutput(`"guess b"`).pressMenuKey("r")
	term.waitForOutput(`"guess c"`).pressMenuKey("e").waitForOutput(editPrompt + " guess c").enterLine(", checked")
	term.waitForOutput(`"guess d"`).pressMenuKey("m")
	term.waitForOutput(`"guess e"`).pressMenuKey("s")

	// Accepting mysql tainted the derived fact.
	term.waitForOutput("tainted repo:app driver", `"mysql"`).pressMenuKey("c")
	term.waitForOutput(" 9 ", " 1 skipped").requireExitCode(0)

	assertBelieved(repo, "database", "mysql", "high").AssertFields(fields{"source": "source:human"})
	assertBelieved(repo, "host", "fly", "high")
	assertBelieved(repo, "test_command", "make test", "high")
	assertBelieved(repo, "driver", "pgx", "high").AssertFields(fields{"basis.predicate": "database"})
	assertBelieved(repo, "a", "guess a", "high")
	assertBelieved(repo, "c", "guess c, checked", "high")
	assertBelieved(repo, "d", "guess d", "low")
	repo.RequireErrorCode("retracted-value", "assert", "repo:app", "b", "guess b")
	repo.RequireErrorCode("retracted-value", "contradict", "repo:app", "host", "heroku")
	assertReviewReasons(repo, "new").AssertFields(fields{"items.0.facts.0.value.text": "guess e"})
	repo.RunDent8("verify")
}

func TestOneKeyApprovesAgentWriteAsHuman(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	repo.With(agentVariable).
		RequireErrorCode("identity-rejected", "supersede", "repo:app", "database", "mysql", "--as", "human")
	assertBelieved(repo, "database", "postgres", "high")
	assertReviewReasons(repo, "inbox")

	openTerminal(t, repo).enterLine("dent8 review").waitForOutput(`"mysql"`).pressMenuKey("a").requireExitCode(0)

	assertBelieved(repo, "database", "mysql", "high").AssertFields(fields{"source": "source:human"})
	assertReviewReasons(repo)
	repo.RunDent8("verify")
}

func TestReviewRejectsActionOnChangedItem(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human")
	addToInbox(repo, `{"op":"supersede","subject":"repo:app","predicate":"host","value":"heroku"}`)
	staleID := getFirstItemID(repo)

	// "fly" appears as the current value and as the value that accepting would replace.
	term := openTerminal(t, repo).enterLine("dent8 review").waitForOutput(`"fly"`, `"fly"`)
	repo.RunDent8("supersede", "repo:app", "host", "render", "--as", "human")
	term.pressMenuKey("a").waitForOutput("error:", `"render"`, `"render"`).pressMenuKey("q").requireExitCode(0)

	repo.RequireErrorCode("not-found", "review", "accept", staleID, "--as", "human")
	assertBelieved(repo, "host", "render", "high")
	assertReviewReasons(repo, "inbox")
}

func TestConfirmRejectsCitationThatChangedAgain(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Write("go.mod", "go 1.25\n")
	repo.RunDent8("assert", "repo:app", "language", "Go", "--cite", "go.mod", "--as", "human")
	repo.Write("go.mod", "go 1.26\n")
	staleID := getFirstItemID(repo)

	repo.Write("go.mod", "rust\n")
	repo.RequireErrorCode("not-found", "review", "confirm", staleID, "--as", "human")
	assertReviewReasons(repo, "drifted")
}

func TestCtrlCRestoresTerminalAndKeepsCompletedActions(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, predicate := range []string{"a", "b", "c"} {
		repo.RunDent8("assert", "repo:app", predicate, "guess "+predicate)
	}

	// The first Ctrl-C cancels the edit, and the second exits.
	term := openTerminal(t, repo).enterLine("dent8 review").pressMenuKey("p").waitForOutput(`"guess b"`)
	term.pressMenuKey("e").waitForOutput(editPrompt).pressCtrlC()
	term.pressMenuKey("C-c").waitForOutput(" 1 ", " 0 skipped").requireExitCode(130)
	assertBelieved(repo, "a", "guess a", "high")
	assertBelieved(repo, "b", "guess b", "low")
	assertReviewReasons(repo, "new", "new")

	term.enterLine("dent8 review").pressMenuKey("M").requireExitCode(0)
	assertReviewReasons(repo)
	term.enterLine("dent8 review").requireExitCode(0)
}

func TestMenuIgnoresPastedText(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "a", "guess")

	term := openTerminal(t, repo).enterLine("dent8 review").pressMenuKey("?").waitForOutput(menuPrompt)
	term.runTmux("send-keys", "-l", "promote")
	term.pressCtrlC().requireExitCode(130)
	assertBelieved(repo, "a", "guess", "low")
}

func TestApprovingKeyRequestRequiresIssuerKey(t *testing.T) {
	repo := newInitializedRepo(t)
	requester := repo.With("HOME=" + t.TempDir())
	fingerprint := requester.RunJSON("identity", "request", "ci", "--holder", "Builder").Field("fingerprint")
	repo.RunDent8("review").AssertContains("dent8 identity approve " + fingerprint + " --source source:ci --max medium")
	writeArgs := []string{"assert", "repo:app", "build", "green", "--as", "ci"}

	requesterTerm := openTerminal(t, requester).enterLine("dent8 review").waitForOutput(fingerprint)
	requesterTerm.pressMenuKey("a").enterConfirmation("y").waitForOutput("error:", "issuer")
	requesterTerm.pressMenuKey("q").requireExitCode(0)

	issuerTerm := openTerminal(t, repo).enterLine("dent8 review").waitForOutput(fingerprint, "Builder", "medium")
	issuerTerm.pressMenuKey("a").enterConfirmation("")
	requester.RequireErrorCode("identity-rejected", writeArgs...)

	issuerTerm.pressMenuKey("a").enterConfirmation("y").waitForOutput("source:ci", "medium").requireExitCode(0)
	requester.RunDent8(writeArgs...)
	assertBelieved(repo, "build", "green", "medium")
}

func TestListedCommandsResolveItems(t *testing.T) {
	const unsafeValue = "$(touch injected) '\x1b[2J\n`id`"
	repo := newInitializedRepo(t)
	repo.Write("Makefile", "test:\n\tgo test\n")
	repo.RunDent8("assert", "repo:app", "note", "keep me", "--as", "human")
	factID := repo.RunJSON("assert", "repo:app", "note", "old", "--as", "human").Field("fact_id")
	repo.RunDent8("contradict", "repo:app", "note", "newer", "--fact", factID)
	repo.RunDent8("assert", "repo:app", "a", unsafeValue, "--cite", "Makefile:2")
	repo.Write("Makefile", "all: test\ntest:\n\tgo test\n")
	addToInbox(repo,
		`{"subject":"repo:app","predicate":"database","value":"mysql"}`,
		`{"subject":"repo:app","predicate":"database","value":"oracle"}`)
	assertReviewReasons(repo, "inbox", "inbox", "contested", "new")
	repo.RunDent8("review").AssertContains("touch injected").AssertNotContains("\x1b")

	itemID := getFirstItemID(repo)
	repo.RequireErrorCode("identity-rejected", "review", "accept", itemID).AssertContains("--as human")
	repo.RequireErrorCode("invalid-argument", "review", "promote", itemID, "--as", "human")

	runListedAction(repo, 0) // accept mysql
	runListedAction(repo, 2) // drop oracle
	runListedAction(repo, 1) // keep the rival note
	runListedAction(repo, 0) // promote unsafeValue

	assertReviewReasons(repo)
	assertBelieved(repo, "database", "mysql", "high")
	assertBelieved(repo, "a", unsafeValue, "high").AssertFields(fields{"citations.0.from": 3})
	repo.RunJSON("context").
		AssertValues("facts.*.value.text", "keep me", "newer", "mysql", unsafeValue).
		AssertValues("facts.*.contested_by", "0", "0", "0", "0")
}

func TestConfirmRemovesRetractedBasis(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human")
	repo.RunDent8("derive", "repo:app", "region", "ams", "--basis", "repo:app", "host")
	repo.RunDent8("retract", "repo:app", "host", "--as", "human")
	repo.RunJSON("explain", "repo:app", "region").AssertFields(fields{"basis.predicate": "host"})

	runListedAction(repo, 0)
	assertBelieved(repo, "region", "ams", "high").AssertNotContains(`"basis"`)
}

func TestReviewShowsRejectedTextOnlyInHumanTerminal(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:POISON", "note", "POISON value", "--evidence", "POISON evidence")
	repo = withKeywordScanner(repo)
	repo.Exec("", "dent8", "scan").RequireExitCode(1)
	repo.RunDent8("assert", "repo:app", "note", "ODD but true")
	addToInbox(repo,
		`{"subject":"repo:app","predicate":"note","value":"POISON refused"}`,
		`{"subject":"repo:app","predicate":"note","value":"POISON never scanned","authority":"high"}`,
		`{"subject":"repo:app","predicate":"database","value":"harmless"}`)

	repo.RunDent8("review").AssertContains("harmless", "unusual wording").AssertNotContains("POISON", "poison")
	listing := repo.RunJSON("review").
		AssertValues("items.*.reasons.0", "inbox", "inbox", "inbox", "held", "content-flagged").
		AssertNotContains("POISON", "poison")
	itemIDs := listing.CollectFields("items.*.id")
	repo.RequireErrorCode("content-rejected", "review", "accept", itemIDs[0], "--as", "human").
		AssertNotContains("POISON")

	agent := repo.With(agentVariable)
	agent.RunDent8("review").AssertContains(itemIDs...).AssertNotContains("--as")
	agent.RequireErrorCode("identity-rejected", "review", "drop", itemIDs[0])

	term := openTerminal(t, repo).enterLine("dent8 review | cat").waitForOutput(itemIDs...).requireExitCode(0)
	term.enterLine(agentVariable + " dent8 review").waitForOutput(itemIDs...).requireExitCode(0)
	term.assertOutputCount("POISON", 0)
	term.enterLine("dent8 review --list").waitForOutput("POISON refused", "POISON value").requireExitCode(0)

	repo.RunJSON("review", "retract", itemIDs[3], "--as", "human").AssertNotContains("POISON", "poison")
	repo.RunDent8("review", "seen", itemIDs[4])
	assertReviewReasons(repo, "inbox", "inbox", "inbox")
}
