package interactive

import (
	"bufio"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// browserTimeout limits the total time for which a test reads from the browser.
const browserTimeout = 3 * time.Minute

// A browser is one Chromium tab, controlled through the DevTools pipe.
type browser struct {
	t         *testing.T
	writer    *os.File
	reader    *bufio.Reader
	sessionID string
	lastID    int
	// events are the received messages that are not responses.
	events []string
}

type params = map[string]any

// openBrowser starts Chromium and returns when it has loaded the file at pagePath.
func openBrowser(t *testing.T, repo *testrepo.Dir, pagePath string) *browser {
	b := startChromium(t, repo)
	targetID := b.callMethod("Target.createTarget", params{"url": "about:blank"}, "result.targetId")
	b.sessionID = b.callMethod("Target.attachToTarget",
		params{"targetId": targetID, "flatten": true}, "result.sessionId")
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.callMethod(domain+".enable", params{}, "result")
	}

	b.setViewportWidth(1280)

	b.callMethod("Page.navigate", params{"url": "file://" + filepath.ToSlash(pagePath)}, "result")
	b.waitUntil("location.protocol === 'file:' && document.readyState === 'complete'")
	return b
}

func startChromium(t *testing.T, repo *testrepo.Dir) *browser {
	testrepo.RequireProgram(t, "chromium")
	if runtime.GOOS == "windows" {
		testrepo.Skip(t, "requires exec.Cmd.ExtraFiles")
	}

	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + newShortTempDir(t), "--disable-gpu",
		"--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}

	requestReader, requestWriter, err := os.Pipe()
	testrepo.RequireNoError(t, err)
	defer requestReader.Close()
	responseReader, responseWriter, err := os.Pipe()
	testrepo.RequireNoError(t, err)
	defer responseWriter.Close()

	cmd := repo.Command("chromium", args...)
	cmd.ExtraFiles = []*os.File{requestReader, responseWriter}
	testrepo.RequireNoError(t, cmd.Start())
	t.Cleanup(func() {
		// Chromium exits when the request pipe is closed.
		_ = requestWriter.Close()
		_ = cmd.Wait()
		_ = responseReader.Close()
	})

	testrepo.RequireNoError(t, responseReader.SetReadDeadline(time.Now().Add(browserTimeout)))
	return &browser{t: t, writer: requestWriter, reader: bufio.NewReader(responseReader)}
}

// callMethod calls a DevTools method and returns the field of its response at resultPath.
func (b *browser) callMethod(method string, arguments params, resultPath string) string {
	b.t.Helper()
	b.lastID++
	request := params{"id": b.lastID, "method": method, "params": arguments}
	if b.sessionID != "" {
		request["sessionId"] = b.sessionID
	}
	encoded, err := json.Marshal(request)
	testrepo.RequireNoError(b.t, err)
	_, err = b.writer.Write(append(encoded, 0))
	testrepo.RequireNoError(b.t, err)

	for {
		message, err := b.reader.ReadString(0)
		testrepo.RequireNoError(b.t, err)
		message = strings.TrimSuffix(message, "\x00")
		if _, err := testrepo.Field(message, "id"); err != nil {
			b.events = append(b.events, message)
			continue
		}

		value, err := testrepo.Field(message, resultPath)
		if err != nil {
			b.t.Fatalf("%s %v failed: %s", method, arguments, message)
		}
		return value
	}
}

func (b *browser) evaluateScript(expression string) string {
	b.t.Helper()
	arguments := params{"expression": expression, "returnByValue": true}
	return b.callMethod("Runtime.evaluate", arguments, "result.result.value")
}

// waitUntil polls the JavaScript expression condition until it is true. It fails after browserTimeout.
func (b *browser) waitUntil(condition string) {
	for b.evaluateScript(condition) != "true" {
		time.Sleep(pollInterval)
	}
}

// assertText checks that the visible text of the element that matches selector contains each of expected.
func (b *browser) assertText(selector string, expected ...string) {
	b.t.Helper()
	actual := b.evaluateScript("document.querySelector(`" + selector + "`).innerText")
	for _, text := range expected {
		if !strings.Contains(actual, text) {
			b.t.Errorf("expected %q in the text of %s:\n%s", text, selector, actual)
		}
	}
}

// assertTexts checks the texts of all elements that match selector, in document order.
func (b *browser) assertTexts(selector string, expected ...string) {
	b.t.Helper()
	expression := "[...document.querySelectorAll(`" + selector + "`)].map(element => element.textContent).join(' | ')"
	b.assertScriptResult(expression, strings.Join(expected, " | "))
}

// search replaces the text in the search field.
func (b *browser) search(text string) {
	b.evaluateScript("search.focus(), search.select(), true")
	b.callMethod("Input.insertText", params{"text": text}, "result")
}

// clickElement clicks the center of the first element that matches selector with the mouse.
func (b *browser) clickElement(selector string) {
	b.t.Helper()
	element := "document.querySelector(`" + selector + "`)"
	b.evaluateScript(element + ".scrollIntoView({block: 'nearest'}), true")

	const getCenter = "(box => [box.x + box.width / 2, box.y + box.height / 2])"
	var center [2]float64
	encoded := b.evaluateScript(getCenter + "(" + element + ".getBoundingClientRect())")
	testrepo.RequireNoError(b.t, json.Unmarshal([]byte(encoded), &center))
	for _, eventType := range []string{"mousePressed", "mouseReleased"} {
		event := params{"type": eventType, "x": center[0], "y": center[1], "button": "left", "clickCount": 1}
		b.callMethod("Input.dispatchMouseEvent", event, "result")
	}
}

// setViewportWidth resizes the viewport to width by 800 CSS pixels.
func (b *browser) setViewportWidth(width int) {
	metrics := params{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}
	b.callMethod("Emulation.setDeviceMetricsOverride", metrics, "result")
}

// reloadPage returns when the page has loaded again.
func (b *browser) reloadPage() {
	b.evaluateScript("window.isStale = true")
	b.callMethod("Page.reload", params{}, "result")
	b.waitUntil("!window.isStale && document.readyState === 'complete'")
}

func (b *browser) assertScriptResult(expression, expected string) {
	b.t.Helper()
	if actual := b.evaluateScript(expression); actual != expected {
		b.t.Errorf("%s = %s, expected %s", expression, actual, expected)
	}
}

func (b *browser) pressKeys(keys ...string) {
	for _, key := range keys {
		event := params{"type": "keyDown", "key": key}
		if len(key) == 1 {
			event["text"] = key
		} else if key == "Enter" {
			event["text"] = "\r"
		}
		b.callMethod("Input.dispatchKeyEvent", event, "result")
	}
}

// openView activates the navigation link to the view name with the keyboard.
func (b *browser) openView(name string) {
	link := `document.querySelector('a[href="#` + name + `"]')`
	b.evaluateScript(link + ".focus(), true")
	b.pressKeys("Enter")
	b.waitUntil(link + ".ariaCurrent === 'true'")
}

// assertNoErrorsOrRequests checks that the page loaded no other resource, threw no exception and did not violate its
// content security policy.
func (b *browser) assertNoErrorsOrRequests() {
	b.t.Helper()
	requestCount := 0
	for _, event := range b.events {
		method, _ := testrepo.Field(event, "method")
		switch method {
		case "Network.requestWillBeSent":
			requestCount++
		case "Runtime.exceptionThrown", "Log.entryAdded":
			b.t.Errorf("browser error: %s", event)
		}
	}
	if requestCount != 1 {
		b.t.Errorf("request count = %d, expected 1 for the page itself", requestCount)
	}
}
