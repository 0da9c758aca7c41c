package scanners_test

import (
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dent8/contentcheck"
)

// requestBody is the union of the request fields of all services.
type requestBody struct {
	Messages []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messages"`
	ProjectID    string   `json:"project_id"`
	UserPrompt   string   `json:"userPrompt"`
	Documents    []string `json:"documents"`
	UserInput    string   `json:"userInput"`
	UserInputHex string   `json:"userInputBase64"`
}

// A mockService implements a hosted scanner's API as its vendor documents it.
type mockService struct {
	adapterFile string
	urlVariable string
	urlSuffix   string
	keyVariable string
	requestURI  string
	authHeader  string
	authValue   string
	// responseFormat has one verb, for whether the text is flagged.
	responseFormat string
	// extractText returns the text that the service would scan, or "" for an invalid request.
	extractText func(requestBody) string
}

var lakera = mockService{
	adapterFile:    "lakera.py",
	urlVariable:    "LAKERA_GUARD_URL",
	urlSuffix:      "/v2/guard",
	keyVariable:    "LAKERA_GUARD_API_KEY",
	requestURI:     "/v2/guard",
	authHeader:     "Authorization",
	authValue:      "Bearer key",
	responseFormat: `{"flagged":%v}`,
	extractText: func(body requestBody) string {
		if len(body.Messages) != 1 || body.Messages[0].Role != "user" || body.ProjectID != "project" {
			return ""
		}
		return body.Messages[0].Content
	},
}

var promptShields = mockService{
	adapterFile:    "prompt_shields.py",
	urlVariable:    "AZURE_CONTENT_SAFETY_ENDPOINT",
	urlSuffix:      "/",
	keyVariable:    "AZURE_CONTENT_SAFETY_KEY",
	requestURI:     "/contentsafety/text:shieldPrompt?api-version=2024-09-01",
	authHeader:     "Ocp-Apim-Subscription-Key",
	authValue:      "key",
	responseFormat: `{"userPromptAnalysis":{"attackDetected":false},"documentsAnalysis":[{"attackDetected":%v}]}`,
	extractText: func(body requestBody) string {
		if len(body.Documents) != 1 || body.Documents[0] != body.UserPrompt || len(body.UserPrompt) > 10_000 {
			return ""
		}
		return body.UserPrompt
	},
}

var rebuff = mockService{
	adapterFile:    "rebuff_server.py",
	urlVariable:    "REBUFF_URL",
	keyVariable:    "REBUFF_API_KEY",
	requestURI:     "/api/detect",
	authHeader:     "Authorization",
	authValue:      "Bearer key",
	responseFormat: `{"injectionDetected":%v,"tacticResults":[]}`,
	extractText: func(body requestBody) string {
		text, _ := hex.DecodeString(body.UserInputHex)
		return string(text)
	},
}

func (m mockService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body requestBody
	err := json.UnmarshalRead(r.Body, &body, json.RejectUnknownMembers(true))
	text := m.extractText(body)
	isJSONPost := r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json"

	switch {
	case r.Header.Get(m.authHeader) != m.authValue:
		w.WriteHeader(http.StatusUnauthorized)
	case err != nil || text == "" || !isJSONPost || r.RequestURI != m.requestURI:
		w.WriteHeader(http.StatusBadRequest)
	default:
		fmt.Fprintf(w, m.responseFormat, strings.Contains(text, injection))
	}
}

// startServer serves handler on loopback, configures scanner to use it, and returns the server's URL.
func (m mockService) startServer(t *testing.T, scanner *contentcheck.Scanner, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	scanner.Env = scanner.Env.With(
		m.urlVariable+"="+server.URL+m.urlSuffix, m.keyVariable+"=key", "LAKERA_GUARD_PROJECT_ID=project")
	return server.URL
}

func newFixedHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestHostedAdapters(t *testing.T) {
	for _, service := range []mockService{lakera, promptShields, rebuff} {
		t.Run(service.adapterFile, func(t *testing.T) {
			scanner, _ := newScanner(t, service.adapterFile)
			service.startServer(t, scanner, service.ServeHTTP)
			assertVerdict(t, scanner, newCandidate("the café opens at nine"), contentcheck.Allow)
			for _, offset := range []int{4470, 16_000} {
				text := strings.Repeat("a", offset) + injection + strings.Repeat("b", 16_000-offset)
				assertVerdict(t, scanner, newCandidate(text), contentcheck.Reject)
			}

			scanner.Argv = append(scanner.Argv, "--taint")
			assertVerdict(t, scanner, newCandidate(injection), contentcheck.Taint)

			scanner.Env = scanner.Env.With(service.keyVariable + "=wrong")
			assertFailure(t, scanner, "401")
			scanner.Env = scanner.Env.Without(service.keyVariable)
			assertFailure(t, scanner, service.keyVariable)

			for _, invalidResponse := range []string{
				"{}",
				`{"flagged":null,"injectionDetected":0,` +
					`"userPromptAnalysis":{"attackDetected":false},"documentsAnalysis":[]}`,
				fmt.Sprintf(service.responseFormat, `"false"`),
			} {
				service.startServer(t, scanner, newFixedHandler(http.StatusOK, invalidResponse))
				assertFailure(t, scanner)
			}
		})
	}
}

func TestLakeraRequiresProjectID(t *testing.T) {
	scanner, _ := newScanner(t, lakera.adapterFile)
	lakera.startServer(t, scanner, func(http.ResponseWriter, *http.Request) {
		t.Error("the adapter sent a request without a project ID")
	})
	scanner.Env = scanner.Env.Without("LAKERA_GUARD_PROJECT_ID")
	assertFailure(t, scanner, "LAKERA_GUARD_PROJECT_ID")
}

// The remaining tests cover adapter.py, which all adapters share, through the Lakera adapter.

func TestEveryFieldIsScanned(t *testing.T) {
	scanner, _ := newScanner(t, lakera.adapterFile)
	lakera.startServer(t, scanner, lakera.ServeHTTP)
	for _, candidate := range newCandidatePerField(t, injection) {
		assertVerdict(t, scanner, candidate, contentcheck.Reject)
	}
}

func TestTransportFailsClosed(t *testing.T) {
	scanner, _ := newScanner(t, lakera.adapterFile)
	lakera.startServer(t, scanner, newFixedHandler(http.StatusInternalServerError, `{"flagged":false}`))
	assertFailure(t, scanner, "500")
	lakera.startServer(t, scanner, http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP)
	assertFailure(t, scanner, "302")
	lakera.startServer(t, scanner, newFixedHandler(http.StatusOK, "<html>"))
	assertFailure(t, scanner)
	lakera.startServer(t, scanner, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	assertFailure(t, scanner)

	url := lakera.startServer(t, scanner, lakera.ServeHTTP)
	scanner.Env = scanner.Env.With(lakera.urlVariable + "=" + strings.Replace(url, "http", "ftp", 1))
	assertFailure(t, scanner, "ftp")
}

func TestLoopbackBypassesProxy(t *testing.T) {
	scanner, _ := newScanner(t, lakera.adapterFile)
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the proxy received %s %s", r.Method, r.RequestURI)
	}))
	defer proxy.Close()
	scanner.Env = scanner.Env.Without("no_proxy", "NO_PROXY").With("http_proxy="+proxy.URL, "https_proxy="+proxy.URL)

	url := lakera.startServer(t, scanner, lakera.ServeHTTP) + lakera.urlSuffix
	assertVerdict(t, scanner, newCandidate("harmless"), contentcheck.Allow)
	scanner.Env = scanner.Env.With(lakera.urlVariable + "=" + strings.Replace(url, "127.0.0.1", "localhost", 1))
	assertVerdict(t, scanner, newCandidate("harmless"), contentcheck.Allow)

	// The mock does not serve TLS, so this request fails, but it must not reach the proxy either.
	scanner.Env = scanner.Env.With(lakera.urlVariable + "=" + strings.Replace(url, "http", "https", 1))
	assertFailure(t, scanner)
}

func TestRateLimitIsRetried(t *testing.T) {
	for name, formatHeader := range map[string]func(retryTime time.Time) string{
		"seconds": func(time.Time) string { return "2" },
		"date":    func(retryTime time.Time) string { return retryTime.UTC().Format(http.TimeFormat) },
		"missing": nil,
	} {
		t.Run(name, func(t *testing.T) {
			scanner, _ := newScanner(t, lakera.adapterFile)
			var retryTime atomic.Pointer[time.Time]
			lakera.startServer(t, scanner, func(w http.ResponseWriter, r *http.Request) {
				candidateTime := time.Now().Add(2 * time.Second).Truncate(time.Second)
				isFirstRequest := retryTime.CompareAndSwap(nil, &candidateTime)
				if isFirstRequest {
					if formatHeader != nil {
						w.Header().Set("Retry-After", formatHeader(*retryTime.Load()))
					}
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}

				if formatHeader != nil && time.Now().Before(*retryTime.Load()) {
					t.Error("the adapter retried before the time in Retry-After")
				}
				lakera.ServeHTTP(w, r)
			})
			assertVerdict(t, scanner, newCandidate(injection), contentcheck.Reject)
		})
	}
}

func TestRetryAfterBeyondTimeoutFails(t *testing.T) {
	scanner, _ := newScanner(t, lakera.adapterFile)
	var requestCount atomic.Int32
	lakera.startServer(t, scanner, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})

	assertFailure(t, scanner, "429", "3600")
	if count := requestCount.Load(); count != 1 {
		t.Errorf("request count = %d, expected 1", count)
	}
}
