package interactive

import "testing"

func TestOneKeyMarksSimilarNotesAsSeen(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("remember", "Run migrations before integration tests")
	repo.RunDent8("remember", "The queue is durable")
	repo.RunDent8("remember", "Always run migrations before integration tests")

	term := openTerminal(t, repo).enterLine("dent8 review").waitForOutput("Always run migrations").pressMenuKey("g")
	term.waitForOutput("The queue is durable").pressMenuKey("q").requireExitCode(0)
	repo.RunJSON("review").AssertValues("items.*.facts.0.value.text", "The queue is durable")
}
