package firewall_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"dent8/firewall"
	"dent8/firewall/fact"
)

// A person records a fact, and an agent cannot replace it.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	env := []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	git := exec.Command("git", "init", "app")
	git.Dir, git.Env = dir, env
	check(git.Run())

	person, err := firewall.Open(firewall.Options{Dir: dir + "/app", Env: env, As: "human"})
	check(err)
	_, err = person.Init(ctx, firewall.InitOptions{})
	check(err)
	_, err = person.Write(ctx, firewall.Request{
		Subject:   "repo:app",
		Predicate: "database",
		Value:     fact.Text("postgres"),
	})
	check(err)

	agent, err := firewall.Open(firewall.Options{Dir: dir + "/app", Env: env, Caller: firewall.Agent})
	check(err)
	_, err = agent.Write(ctx, firewall.Request{
		Op:        "supersede",
		Subject:   "repo:app",
		Predicate: "database",
		Value:     fact.Text("mysql"),
	})
	fmt.Println(fact.AsError(err).Code)

	believed, err := agent.Explain(ctx, firewall.Query{Subject: "repo:app", Predicate: "database"})
	check(err)
	fmt.Println(believed.Value.Text, believed.Authority)
	// Output:
	// insufficient-authority
	// postgres high
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
