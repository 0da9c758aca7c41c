package golden

func runLintScenario(r *recorder) {
	r.run("lint")
	r.repo.Write("Makefile", makefile)
	r.repo.Write("store/cart.go", "package store\n\nfunc loadCart() {}\n")
	r.repo.Write("AGENTS.md", "- Carts are in `store/cart.go`.\n- Call `loadCart` once.\n- Run `make test`.\n")
	r.repo.Commit("Add instructions")
	r.run("lint")

	r.repo.Git("mv", "store/cart.go", "store/basket.go")
	r.repo.Write("Makefile", "build:\n\tgo build ./...\n")
	r.repo.Commit("Rename the cart")
	r.runAll(`
		lint
		lint --format github
		lint missing.md
		init
		lint --fix AGENTS.md
	`)

	r.repo.Write("store/basket.go", "package store\n\nfunc loadBasket() {}\n")
	r.repo.Git("add", "AGENTS.md", "store")
	r.run("check --staged")
}
