package golden

func runDriftScenario(r *recorder) {
	r.prepare("init")
	r.repo.Write("Makefile", makefile)
	r.repo.Write("package.json", `{"engines": {"node": ">=26"}, "packageManager": "pnpm@10.1.0"}`+"\n")
	r.repo.Write("docs/guide.md", "# Guide\n")
	r.repo.Commit("Add the project")
	r.runAll(`
		assert repo:app test_command "make test" --cite Makefile#test --as human
		assert repo:app node "26 or later" --cite package.json#/engines/node --as human
		assert repo:app gotcha "Use pnpm 10." --cite package.json#text=pnpm@10.
		assert repo:app guide "Read docs/guide.md first." --cite exists:docs --as human
		assert repo:app lint_command "make lint" --cite Makefile#tests --as human
		drift
	`)

	r.repo.Git("switch", "-qc", "trial")
	r.repo.Write("cache.yml", "cache: on\n")
	r.repo.Commit("Add a cache")
	r.prepare("assert repo:app cache on --cite cache.yml#/cache --as human")
	r.repo.Git("switch", "-q", "-")

	r.repo.Git("mv", "docs", "manual")
	r.repo.Write("package.json", `{"engines": {"node": ">=26"}, "packageManager": "pnpm@11.0.0"}`+"\n")
	r.repo.Commit("Rename docs and upgrade pnpm")
	r.repo.Write("Makefile", "test:\n\tgo test -race ./...\n")
	r.runAll(`
		drift
		drift 00000000
		context
		search pnpm
		reinforce repo:app guide --as human
		reinforce repo:app test_command --as human
	`)
}
