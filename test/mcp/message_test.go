package mcp

import (
	"fmt"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// A message is a JSON document received from the server.
type message struct {
	t    testing.TB
	text string
}

func (m message) hasField(path string) bool {
	_, err := testrepo.Field(m.text, path)
	return err == nil
}

// getField returns the value at path, which must exist.
func (m message) getField(path string) string {
	m.t.Helper()
	value, err := testrepo.Field(m.text, path)
	if err != nil {
		m.t.Fatalf("%v\n%.2000s", err, m.text)
	}
	return value
}

// getMessage returns the document at path, which must exist.
func (m message) getMessage(path string) message {
	m.t.Helper()
	return message{t: m.t, text: m.getField(path)}
}

func (m message) assertFields(expected fields) message {
	m.t.Helper()
	for path, value := range expected {
		if actual := m.getField(path); actual != fmt.Sprint(value) {
			m.t.Errorf("field %s = %.200s, expected %.200s\n%.2000s", path, actual, fmt.Sprint(value), m.text)
		}
	}
	return m
}

func (m message) assertNoField(path string) message {
	m.t.Helper()
	if m.hasField(path) {
		m.t.Errorf("expected no field %s\n%.2000s", path, m.text)
	}
	return m
}

// assertFieldContains fails the test unless the value at path contains substring.
func (m message) assertFieldContains(path, substring string) message {
	m.t.Helper()
	if actual := m.getField(path); !strings.Contains(actual, substring) {
		m.t.Errorf("field %s = %.2000s, expected it to contain %q", path, actual, substring)
	}
	return m
}
