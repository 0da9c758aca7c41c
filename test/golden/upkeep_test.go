package golden

func runUpkeepScenario(r *recorder) {
	initializeLog(r)
	r.runAll(`
		tidy
		stats
		remember 'the queue is durable.'
		remember 'The queue is durable' --as human
		remember 'The  QUEUE is durable!'
		remember 'Sprites are generated' --applies-to assets
		tidy
		tidy --dry-run
		tidy --yes
		edit
	`)

	r.withEnv("EDITOR=sed -i.bak s/generated/vendored/").run("edit --match sprites")
	r.repo.Write(".git/dent8/deliveries/2027-01-01.jsonl", `{"at":1798761600000,"session":"a","bytes":900,"facts":["`+
		r.prepare("facts --match queue").Field("facts.0.fact_id")+`"]}`+"\n")
	r.run("stats")
}
