package interactive

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// generateReport runs `dent8 report` and returns the path of the HTML file.
func generateReport(repo *testrepo.Dir) string { return repo.RunJSON("report").Field("file") }

// withIssuerKey returns repo with the founder's issuer key selected.
func withIssuerKey(repo *testrepo.Dir) *testrepo.Dir {
	home := strings.TrimSpace(repo.Run("", "sh", "-c", `echo "$HOME"`))
	return repo.With("DENT8_ISSUER_KEY=" + filepath.Join(home, ".config", "dent8", "issuer.key"))
}

func TestReportInBrowser(t *testing.T) {
	repo := newInitializedRepo(t)
	const markup = `</script><img src=x onerror="document.title='taken'"><!-- {{script}}`
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human", "--evidence", "the first deploy")
	repo.RunDent8("derive", "repo:app", "region", "ams", "--basis", "repo:app", "host")
	repo.RunDent8("derive", "repo:app", "latency", "low", "--basis", "repo:app", "region")
	repo.RunDent8("supersede", "repo:app", "host", "render", "--as", "human")
	repo.RunDent8("contradict", "repo:app", "host", "heroku")
	repo.RunDent8("assert", "file:<b>bold</b>", "note", markup+"\u202e", "--evidence", markup)
	repo.RunDent8("context", "--record-retrieval")
	page := openBrowser(t, repo, generateReport(repo))

	page.assertText("#count", "4 facts")
	page.assertText("#detail", "render", "contested", "heroku", "superseded", "the first deploy", "retrieved 1")
	page.pressKeys("j")
	page.assertText("#detail", markup+`\u202e`, "file:<b>bold</b>")
	page.assertScriptResult("document.querySelectorAll('img').length + ' ' + document.title",
		"0 repo:app · dent8 report")

	// Search, then filter by authority.
	page.pressKeys("/", "A", "M", "s", "ArrowDown")
	page.assertText("#count", "1 fact")
	page.assertText("#detail", "region", "tainted", "superseded")
	page.assertScriptResult("document.activeElement.className", "row")
	page.evaluateScript("search.value = '', authority.value = 'high', " +
		"authority.dispatchEvent(new Event('input', {bubbles: true}))")
	page.assertText("#list", "render")
	page.assertText("#count", "1 fact")
	page.evaluateScript("authority.value = ''")

	page.openView("attention")
	page.assertText("#list", "heroku", "render", "ams", "latency")
	page.openView("derivations")
	page.assertScriptResult("[...list.querySelectorAll('.node title')].map(t => t.textContent).join()",
		"repo:app host = fly,repo:app region = ams,repo:app latency = low")
	page.assertScriptResult("list.querySelectorAll('path.broken').length", "2")
	page.pressKeys("j", "j")
	page.assertText("#detail h2", "latency")
	page.openView("keys")
	fingerprint := repo.RunJSON("identity", "status", "--as", "human").Field("fingerprint")
	page.assertText("#list", "founder", "source:human", fingerprint)

	const backgroundExpression = "getComputedStyle(document.body).backgroundColor"
	lightBackground := page.evaluateScript(backgroundExpression)
	darkMode := params{"features": []params{{"name": "prefers-color-scheme", "value": "dark"}}}
	page.callMethod("Emulation.setEmulatedMedia", darkMode, "result")
	page.assertScriptResult(backgroundExpression+" === '"+lightBackground+"'", "false")
	page.assertScriptResult("theme.click(), "+backgroundExpression, lightBackground)
	page.assertNoErrorsOrRequests()

	// The Trusted Types policy blocks assignments to innerHTML.
	page.assertScriptResult("(() => { try { list.innerHTML = '<i>' } catch { return 'refused' } })()", "refused")
}

// loadReviewCommands returns the commands of the items about facts that `dent8 review` lists.
func loadReviewCommands(repo *testrepo.Dir) []string {
	var listing struct {
		Items []struct {
			Reasons []string `json:"reasons"`
			Actions []struct {
				Command string `json:"command"`
			} `json:"actions"`
		} `json:"items"`
	}
	testrepo.RequireNoError(repo.T, json.Unmarshal([]byte(repo.RunJSON("review").Stdout), &listing))

	var commands []string
	for _, item := range listing.Items {
		for _, action := range item.Actions {
			if item.Reasons[0] != "inbox" {
				commands = append(commands, action.Command)
			}
		}
	}
	return commands
}

func TestReportListsReviewItems(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Write("port.txt", "port 80\n")
	repo.Commit("Add the port")
	repo.RunDent8("assert", "repo:app", "port", "eighty", "--cite", "port.txt", "--as", "human")
	repo.Write("port.txt", "port <b>443</b>\n")
	repo.Commit("Use TLS")
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human")
	repo.RunDent8("contradict", "repo:app", "host", "heroku")
	repo.RunDent8("assert", "repo:app", "note", "tests need docker")
	addToInbox(repo, `{"op":"supersede","subject":"repo:app","predicate":"port","value":"INBOX text"}`)
	page := openBrowser(t, repo, generateReport(repo))

	page.search("no such text")
	page.openView("attention")
	page.assertTexts("#list .command code", loadReviewCommands(repo)...)
	page.assertTexts("#list .group:first-child .value", "fly", "heroku")
	page.assertTexts("#count, a[href='#attention'] .tag", "4", "3 items")
	page.assertText("#notices", "1 inbox")
	page.assertScriptResult("data.textContent.includes('INBOX')", "false")

	page.clickElement("#list .command button")
	page.waitUntil("list.querySelector('.command button').textContent !== 'Copy'")
	command := page.evaluateScript("getSelection().toString()")
	repo.RunDent8(strings.Fields(command)[1:]...)
	repo.RunJSON("conflicts").AssertFields(fields{"count": 0})

	page.search("eighty")
	page.assertText("#detail .diff", "-port 80", "+port <b>443</b>")
	page.assertText("#detail dl", "Use TLS")
	page.assertNoErrorsOrRequests()
}

func TestReportShowsWhichKeysCanWrite(t *testing.T) {
	repo := withIssuerKey(newInitializedRepo(t))
	repo.RunDent8("assert", "repo:app", "host", "fly")
	agentKey := repo.RunJSON("explain", "repo:app", "host").Field("signer")
	assertStatus := func(search string, expected ...string) {
		t.Helper()
		page := openBrowser(t, repo, generateReport(repo))
		page.openView("keys")
		page.search(search)
		page.assertTexts("#count", "1 key")
		page.assertText("#list .status", expected...)
	}

	assertStatus(agentKey, "up to", "low")
	repo.RunDent8("authority", "add", "human", "medium", "--yes")
	assertStatus("source:human", "medium", "lowered from", "since 20")
	repo.RunDent8("authority", "remove", "human", "--yes")
	assertStatus("source:human", "not in the registry since 20")
	repo.RunDent8("authority", "remove", "agent", "--yes")
	assertStatus(agentKey, "source removed or grant required since 20")
	repo.RunDent8("identity", "revoke", "--key", agentKey, "--yes")
	assertStatus(agentKey, "revoked since 20")
}

func TestReportHistoryAndSearch(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, value := range []string{"fly", "heroku", "render"} {
		repo.RunDent8("assert", "repo:app", "host", value, "--as", "human")
		repo.RunDent8("retract", "repo:app", "host", "--as", "human")
	}
	repo.RunDent8("assert", "repo:app", "note", "use make")
	noteID := repo.RunJSON("explain", "repo:app", "note").Field("fact_id")
	repo.RunDent8("assert", "repo:app", "note", "an unrelated remark")
	repo.RunDent8("supersede", "repo:app", "note", "use just", "--fact", noteID, "--as", "human")
	holder := repo.RunJSON("identity", "list").Field("identities.0.holder")
	page := openBrowser(t, repo, generateReport(repo))

	page.search("use just")
	page.assertTexts(".timeline b, .timeline .value",
		"asserted", "use just", "superseded", "use make", "asserted", "use make")
	page.assertText(".timeline [data-tone=superseded]", "by "+holder)

	for search, expected := range map[string][]string{
		noteID:                  {"use make"},
		"dent8://repo/app/host": {"render", "heroku", "fly"},
		"heroku":                {"heroku"},
	} {
		page.search(search)
		page.assertTexts("#count", "0 facts")
		page.assertText("#notices a", fmt.Sprint(len(expected), " fact"))
		page.clickElement("#notices a")
		page.waitUntil("state.value === ''")
		page.assertTexts("#list .value", expected...)
		page.evaluateScript("state.value = 'believed'")
	}

	page.search("dent8://repo/app/host")
	page.clickElement("#notices a")
	page.waitUntil("state.value === ''")
	page.assertTexts(".timeline [data-tone=retracted] .value", "render", "heroku", "fly")
	page.assertNoErrorsOrRequests()
}

func TestReportNavigation(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "cache", "redis", "--as", "human")
	repo.RunDent8("assert", "repo:app", "host", "fly", "--as", "human")
	repo.RunDent8("contradict", "repo:app", "host", "heroku")
	page := openBrowser(t, repo, generateReport(repo))

	// Enter moves the focus to the details, and Escape returns it.
	page.search("repo:app")
	page.evaluateScript("authority.value = 'high', authority.dispatchEvent(new Event('input', {bubbles: true}))")
	page.pressKeys("ArrowDown", "ArrowDown", "Enter")
	page.assertScriptResult("document.activeElement.id", "detail")
	page.pressKeys("Escape")
	page.assertText("#list :focus", "fly")

	// The address restores the state.
	page.reloadPage()
	page.assertScriptResult("search.value + ' ' + authority.value", "repo:app high")
	page.assertTexts("#detail > .value", "fly")
	page.clickElement("#list .row")
	page.assertTexts("#detail > .value", "redis")
	page.evaluateScript("history.back(), true")
	page.waitUntil("detail.querySelector('.value').textContent === 'fly'")

	page.setViewportWidth(390)
	page.clickElement("#list .row:last-child")
	const isVisible = "(element => { const box = element.getBoundingClientRect(); " +
		"return box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth && " +
		"box.width > 20 && element.scrollWidth <= element.clientWidth })"
	const values = "[...document.querySelectorAll('#detail > .value, #detail .row .value')]"
	page.assertScriptResult(values+".filter"+isVisible+".map(element => element.textContent).join()", "fly,heroku")
}

func TestReportDerivations(t *testing.T) {
	repo := withIssuerKey(newInitializedRepo(t))
	for _, name := range []string{"retract", "expire", "supersede"} {
		repo.RunDent8("assert", "repo:app", name, "basis", "--as", "human")
	}
	repo.RunDent8("assert", "repo:app", "void", "UNAUTHORIZED text")
	agentKey := repo.RunJSON("explain", "repo:app", "void").Field("signer")
	for _, name := range []string{"retract", "expire", "supersede", "void"} {
		repo.RunDent8("derive", "repo:derived", name, "from "+name, "--basis", "repo:app", name, "--as", "human")
	}
	repo.RunDent8("retract", "repo:app", "retract", "--as", "human")
	repo.RunDent8("expire", "repo:app", "expire", "--as", "human")
	repo.RunDent8("supersede", "repo:app", "supersede", "other", "--as", "human")

	// This chain is wider than the list.
	repo.RunDent8("assert", "repo:app", "zone", "eu", "--as", "human")
	repo.RunDent8("derive", "repo:derived", "zone", "depth 0", "--basis", "repo:app", "zone", "--as", "human")
	basis := "zone"
	for depth := 1; depth <= 5; depth++ {
		name := fmt.Sprint("zone", depth)
		repo.RunDent8("derive", "repo:derived", name, fmt.Sprint("depth ", depth), "--basis", "repo:derived", basis,
			"--as", "human")
		basis = name
	}
	repo.RunDent8("identity", "revoke", "--key", agentKey, "--all", "--yes")
	page := openBrowser(t, repo, generateReport(repo))

	page.search("depth 5")
	page.clickElement("#list .row")
	page.openView("derivations")
	page.assertTexts("#count", "5 trees")
	page.assertScriptResult("list.querySelectorAll('.node').length", "15")
	page.assertScriptResult("[...list.querySelectorAll('.node:first-of-type')].map(node => node.dataset.tone).join()",
		"expired,retracted,superseded,void,believed")
	page.assertScriptResult("new Set([...list.querySelectorAll('.node:first-of-type rect')]"+
		".map(rect => getComputedStyle(rect).stroke)).size", "5")
	page.assertScriptResult("(box => document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)"+
		".closest('.node').firstChild.textContent)(list.querySelector('[aria-current=true]').getBoundingClientRect())",
		"repo:derived zone5 = depth 5")
	page.assertScriptResult("data.textContent.includes('UNAUTHORIZED')", "false")
	page.assertNoErrorsOrRequests()
}

func TestReportDrawsFactWithTwoBasesOnce(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "host", "fly")
	repo.RunDent8("assert", "repo:app", "host", "fly", "--heading", "Staging")
	repo.RunDent8("derive", "repo:app", "region", "ams", "--basis", "repo:app", "host")
	page := openBrowser(t, repo, generateReport(repo))

	page.openView("derivations")
	page.assertTexts("#count", "1 tree")
	page.assertScriptResult("list.querySelectorAll('.node').length + ' ' + list.querySelectorAll('path').length", "3 2")
}

func TestReportOfRolledBackLog(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "host", "fly")
	checkpoint := fmt.Sprintf("checkpoint = %q\n", strings.Repeat("a", 40))
	config := repo.Read(".dent8/config.toml")
	repo.Write(".dent8/config.toml", checkpoint+config)
	repo.RequireErrorCode("rollback", "review")
	page := openBrowser(t, repo, generateReport(repo))

	page.assertTexts("#list .value", "fly")
	page.openView("attention")
	page.assertText("#notices", "dent8 review failed", "aaaaaaaa")
}

func TestReportShowsNonLatinText(t *testing.T) {
	const (
		arabic  = "npm \u0647\u0648 \u0645\u062f\u064a\u0631 \u0627\u0644\u062d\u0632\u0645"
		persian = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
		emoji   = "\U0001F469\u200d\U0001F4BB"
	)
	repo := newInitializedRepo(t)
	for predicate, value := range map[string]string{"a": arabic, "b": persian, "c": emoji, "d": "pass\u200dword"} {
		repo.RunDent8("assert", "repo:app", predicate, value, "--as", "human")
	}
	page := openBrowser(t, repo, generateReport(repo))

	page.assertTexts("#list .value", arabic, persian, emoji, `pass\u200dword`)
	page.assertScriptResult("[...list.querySelectorAll('.value')].map(v => getComputedStyle(v).direction).join()",
		"rtl,rtl,ltr,ltr")
	for _, text := range []string{arabic, persian, emoji} {
		page.search(text)
		page.assertTexts("#list .value", text)
	}
	page.search(strings.ReplaceAll(persian, "\u200c", ""))
	page.assertTexts("#list .value", persian)
}

func TestReportGroupsFactsByDirectory(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, scope := range []string{"api", "api/*.go", "api/v2/**", "ui/**/*.ts"} {
		repo.RunDent8("assert", "repo:app", "note", "rule "+scope, "--applies-to", scope, "--as", "human")
	}
	repo.RunDent8("assert", "repo:app", "note", "push to main", "--heading", "Never <i>", "--as", "human")
	page := openBrowser(t, repo, generateReport(repo))

	page.openView("directories")
	page.assertTexts("#list .path", "api", "api/v2", "ui", "Everywhere")
	page.assertTexts("#list .group:nth-child(2) .scope", "api/v2/**", "api")
	page.search("never")
	page.assertTexts("#list .heading, #detail > .heading", "Never <i>", "Never <i>")
	page.search("*.ts")
	page.assertText("#detail dl", "ui/**/*.ts")
	page.assertNoErrorsOrRequests()
}

func TestLargeReportIsPaginated(t *testing.T) {
	factCount := 10_000
	if testrepo.IsRaceEnabled() {
		factCount = 2_000
	}
	lastFile := fmt.Sprint("f", factCount-1)

	repo := newInitializedRepo(t)
	const format = `{"op":%q,"subject":"file:%s.go","predicate":"owner","value":%q}` + "\n"
	var proposals strings.Builder
	for index := range factCount {
		fmt.Fprintf(&proposals, format, "assert", fmt.Sprint("f", index), fmt.Sprint("team ", index))
	}
	for version := range 30 {
		fmt.Fprintf(&proposals, format, "supersede", lastFile, fmt.Sprint("team v", version))
	}
	repo.Exec(proposals.String(), "dent8", "capture").RequireExitCode(0)

	page := openBrowser(t, repo, generateReport(repo))
	page.assertText("#count", fmt.Sprintf("%d,000 facts", factCount/1000))
	page.assertScriptResult("list.querySelectorAll('.row').length", "200")
	page.assertScriptResult("list.querySelector('.more').click(), list.querySelectorAll('.row').length", "400")
	page.pressKeys(strings.Split("/"+lastFile, "")...)
	const totalEvents = 50_000
	page.assertText("#detail", "v29", fmt.Sprint(31-totalEvents/factCount, " earlier"))
	page.assertText("#notices", "older closed facts")
	page.assertNoErrorsOrRequests()
}

func TestReportRedactsQuarantinedText(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "host", "POISON closed")
	repo.RunDent8("derive", "repo:app", "region", "ams", "--basis", "repo:app", "host")
	repo.RunDent8("assert", "repo:POISON", "poison", "POISON value", "--evidence", "POISON evidence",
		"--heading", "POISON heading", "--applies-to", "POISON/**")
	repo = withKeywordScanner(repo)
	repo.Exec("", "dent8", "scan").RequireExitCode(1)
	repo.RunDent8("supersede", "repo:app", "host", "fly", "--as", "human")

	// Unlike other commands, report redacts in a terminal too.
	openTerminal(t, repo).enterLine("dent8 report --out out/facts.html").requireExitCode(0)
	html := repo.Read("out/facts.html")
	if strings.Contains(strings.ToLower(html), "poison") {
		t.Errorf("the report contains quarantined text:\n%s", html)
	}

	reason := repo.RunJSON("explain", "repo:POISON", "poison").Field("held")
	if reason == "" || !strings.Contains(html, reason) {
		t.Errorf("expected the quarantine reason %q in the report:\n%s", reason, html)
	}
}

func TestReportOverwritesOnlyHTML(t *testing.T) {
	const readme = "user content"
	repo := newInitializedRepo(t)
	repo.Write("README.md", readme)
	repo.RequireErrorCode("invalid-argument", "report", "--out", "README.md")
	repo.RequireErrorCode("store-unavailable", "report", "--out", "README.md/facts.html")
	repo.RunDent8("report").AssertContains("dent8-report.html")
	repo.RunJSON("report").AssertFields(fields{"file": repo.Join("dent8-report.html"), "believed": 0})
	if actual := repo.Read("README.md"); actual != readme {
		t.Errorf("README.md = %q, expected %q", actual, readme)
	}

	testrepo.NewRepo(t).RequireErrorCode("not-initialized", "report")
}
