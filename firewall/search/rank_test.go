package search

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type rankFunction func(Index, *Query, Options) ([]Result, error)

func newSampleDocuments() []Document {
	return []Document{
		{ID: 1, Text: "Run the tests with `make check`; they need a local Postgres."},
		{ID: 2, Text: "Use pnpm, never npm, to install dependencies."},
		{ID: 3, Text: "Go code should continue to look good after gofmt."},
		{ID: 4, Text: "Buttons take colors from the theme.", AppliesTo: []string{"apps/web"}},
		{ID: 5, Text: "Buttons use native widgets.", AppliesTo: []string{"apps/mobile/**/*.kt"}},
		{ID: 6, Text: "8080", Name: "gateway listen_port", CitedPaths: []string{"deploy/gateway.yaml"}},
		{ID: 7, Text: "Regenerate `schema/models.sql` after a migration.", Heading: "Database"},
		{ID: 8, Text: "デプロイの前に設定を確認する"},
		{ID: 9, Text: "The transport configuration is read by loadSettings."},
	}
}

// generateDocuments returns count documents whose words follow a Zipf distribution. Every fourth one is scoped.
func generateDocuments(random *rand.Rand, count int) []Document {
	zipf := rand.NewZipf(random, 1.1, 8, 5000)
	documents := make([]Document, count)
	for index := range documents {
		words := make([]string, 5+random.IntN(20))
		for position := range words {
			words[position] = fmt.Sprintf("w%d", zipf.Uint64())
		}

		documents[index] = Document{ID: DocumentID(random.Uint64()), Text: strings.Join(words, " ")}
		if index%4 == 0 {
			documents[index].AppliesTo = []string{fmt.Sprintf("pkg/p%d/**", random.IntN(8))}
		}
	}

	return documents
}

func runQuery(t testing.TB, rank rankFunction, index Index, query *Query, options Options) []Result {
	t.Helper()

	results, err := rank(index, query, options)
	if err != nil {
		t.Fatal(err)
	}

	return results
}

func assertResultIDs(t *testing.T, results []Result, expected ...DocumentID) {
	t.Helper()

	if !slices.EqualFunc(results, expected, func(result Result, id DocumentID) bool { return result.ID == id }) {
		t.Errorf("results = %v, expected IDs %v", results, expected)
	}
}

type queryCase struct {
	text, path string
	expected   []DocumentID
}

func runQueryCases(t *testing.T, rank rankFunction, documents []Document, cases []queryCase) {
	t.Helper()

	index := NewMemoryIndex(documents...)
	for _, test := range cases {
		t.Run(test.text+"|"+test.path, func(t *testing.T) {
			query := NewQuery(test.text, strings.Fields(test.path))
			assertResultIDs(t, runQuery(t, rank, index, query, Options{}), test.expected...)
		})
	}
}

func TestRank(t *testing.T) {
	runQueryCases(t, Rank, newSampleDocuments(), []queryCase{
		{},
		{text: "testing", expected: []DocumentID{1}},
		{text: "listenPort", expected: []DocumentID{6}},
		{text: "8080", expected: []DocumentID{6}},
		{text: "database", expected: []DocumentID{7}},
		{text: "設定", expected: []DocumentID{8}},
		{text: "load_settings", expected: []DocumentID{9}},
		{text: "config", expected: []DocumentID{9}},
		{text: "transaction"},
		{text: "web button", expected: []DocumentID{4, 5}},
		{text: "button", path: "apps/web/a.ts", expected: []DocumentID{4, 5}},
		{text: "button", path: "apps/mobile/ui/A.kt", expected: []DocumentID{5, 4}},
		{path: "apps/web/a.ts", expected: []DocumentID{4}},
		{path: "apps/mobile/README.md"},
		{path: "apps/mobile/ui/", expected: []DocumentID{5}},
		{path: "apps", expected: []DocumentID{4, 5}},
		{path: "deploy/gateway.yaml", expected: []DocumentID{6}},
		{path: "deploy", expected: []DocumentID{6}},
		{path: "services/db/schema/models.sql", expected: []DocumentID{7}},
	})
}

func TestDeliverAbstainsAtAnyPartitionSize(t *testing.T) {
	for _, size := range []int{1, 3, 9, 30} {
		documents := slices.Concat(newSampleDocuments(), generateDocuments(rand.New(rand.NewPCG(1, 1)), 21))

		t.Run(fmt.Sprint(size), func(t *testing.T) {
			runQueryCases(t, Deliver, documents[:size], []queryCase{
				{text: "write a unit test for the date parser", expected: []DocumentID{1}},
				{text: "why is the checkout test flaky on my laptop?", expected: []DocumentID{1}},
				{text: "yes, go on"},
				{text: "yes, go on", path: "apps/web/a.ts"},
				{text: "thanks, looks good"},
				{text: "continue"},
				{text: "OK, let's do that. Don't stop!"},
				{text: "はい、続けてください"},
				{text: "what is the capital of Peru?"},
			})
		})
	}
}

func TestDeliverRespectsScopes(t *testing.T) {
	runQueryCases(t, Deliver, newSampleDocuments(), []queryCase{
		{text: "restyle the button", path: "apps/web/a.ts", expected: []DocumentID{4}},
		{text: "native button widgets", path: "apps/mobile/build.gradle"},
		{text: "native button widgets", path: "server/main.rs"},
		{text: "rename a variable", path: "apps/web/a.ts", expected: []DocumentID{4}},
		{path: "deploy/gateway.yaml", expected: []DocumentID{6}},
	})
}

func TestSelectByPathIgnoresConversationalText(t *testing.T) {
	query := NewQuery("yes, go on", []string{"apps/web/a.ts"})
	results := runQuery(t, Deliver, NewMemoryIndex(newSampleDocuments()...), query, Options{SelectByPath: true})

	assertResultIDs(t, results, 4)
}

// countingIndex counts the calls of Details, and fails AppendPostings if err is set.
type countingIndex struct {
	Index
	detailsCount int
	err          error
}

func (c *countingIndex) Details(id DocumentID) (Details, bool, error) {
	c.detailsCount++

	return c.Index.Details(id)
}

func (c *countingIndex) AppendPostings(buffer []Posting, term string) ([]Posting, error) {
	if c.err != nil {
		return nil, c.err
	}

	return c.Index.AppendPostings(buffer, term)
}

func TestDeliverOrdersTiesByIDAndFiltersLazily(t *testing.T) {
	memory := NewMemoryIndex()
	for id := DocumentID(100); id > 0; id-- {
		memory.Add(Document{ID: id, Text: "Cache keys expire.", AppliesTo: []string{"api"}})
	}

	index := &countingIndex{Index: memory}
	acceptEven := func(id DocumentID) (bool, error) { return id%2 == 0, nil }
	query := NewQuery("cache", []string{"api/a.go"})
	results := runQuery(t, Deliver, index, query, Options{Limit: 9, Filter: acceptEven})

	assertResultIDs(t, results, 2, 4, 6, 8, 10)
	if index.detailsCount != 10 {
		t.Errorf("Details was called %d times, expected 10", index.detailsCount)
	}
}

func TestRankReturnsErrors(t *testing.T) {
	expected := errors.New("read failed")
	index := NewMemoryIndex(newSampleDocuments()...)
	query := NewQuery("tests", nil)

	if _, err := Rank(&countingIndex{Index: index, err: expected}, query, Options{}); !errors.Is(err, expected) {
		t.Errorf("index error = %v, expected %v", err, expected)
	}

	options := Options{Filter: func(DocumentID) (bool, error) { return false, expected }}
	if _, err := Rank(index, query, options); !errors.Is(err, expected) {
		t.Errorf("filter error = %v, expected %v", err, expected)
	}
}

func TestExcludedAndRemovedDocumentsAffectNoScore(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	documents := generateDocuments(random, 80)
	baseline := NewMemoryIndex(documents[:50]...)

	excludedIDs := []DocumentID{0, documents[50].ID}
	for _, document := range documents[50:] {
		excludedIDs = append(excludedIDs, document.ID)
	}

	random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
	complete := NewMemoryIndex(documents...)
	pruned := NewMemoryIndex(slices.Concat(documents, documents)...)
	for _, id := range excludedIDs {
		pruned.Remove(id)
	}

	for index, document := range documents {
		query := NewQuery(document.Text, []string{"pkg/p1/a.go"}[:index%2])
		for _, rank := range []rankFunction{Rank, Deliver} {
			expected := runQuery(t, rank, baseline, query, Options{})
			actual := runQuery(t, rank, complete, query, Options{Excluded: excludedIDs})
			if !slices.Equal(actual, expected) {
				t.Fatalf("results with exclusions = %v, expected %v", actual, expected)
			}
			if actual := runQuery(t, rank, pruned, query, Options{}); !slices.Equal(actual, expected) {
				t.Fatalf("results after removal = %v, expected %v", actual, expected)
			}
		}
	}
}

func TestLongQueryUsesStartAndEnd(t *testing.T) {
	padding := strings.Repeat("zzz ", 1<<16)
	query := NewQuery("pnpm "+padding+"postgres "+padding+"database", nil)

	assertResultIDs(t, runQuery(t, Rank, NewMemoryIndex(newSampleDocuments()...), query, Options{}), 2, 7)
}

func TestPostingEncodingRoundTrip(t *testing.T) {
	expected := []Posting{{Document: 1 << 63, Length: 65535, Frequency: 255, Scoped: true}, {Document: 2, Length: 7}}
	data := AppendEncodedPosting(AppendEncodedPosting(nil, expected[0]), expected[1])

	if actual, err := AppendDecodedPostings(nil, data); err != nil || !slices.Equal(actual, expected) {
		t.Errorf("decoded postings = %v, %v, expected %v", actual, err, expected)
	}
	if _, err := AppendDecodedPostings(nil, data[1:]); err == nil {
		t.Error("decoding truncated postings returned no error")
	}
}

func BenchmarkRank(b *testing.B) {
	index := NewMemoryIndex(generateDocuments(rand.New(rand.NewPCG(3, 3)), 10_000)...)

	var longText strings.Builder
	for word := 0; longText.Len() < 32<<20; word++ {
		fmt.Fprintf(&longText, "w%d ", word)
	}

	for name, text := range map[string]string{"prompt": "w0 w5 w20 w90 w400 w2000", "32MiB": longText.String()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				runQuery(b, Rank, index, NewQuery(text, []string{"pkg/p1/main.go"}), Options{Limit: 10})
			}
		})
	}
}
