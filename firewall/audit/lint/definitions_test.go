package lint

import (
	"strings"
	"testing"
)

func TestIsDefinition(t *testing.T) {
	const name = "loadUser"
	for line, expected := range map[string]bool{
		"func (s *Store) loadUser(id int) error {": true,
		"export async function loadUser(id) {":     true,
		"    def self.loadUser":                    true,
		"  async loadUser(id: string): User {\r":   true,
		"    public static User loadUser(int id)":  true,
		"  loadUser?: boolean;":                    true,
		"\tloadUser func() error":                  true,
		"  name: 'loadUser',":                      true,
		"import { loadUser } from 'library'":       false,
		"\tuser := library.loadUser(id)":           false,
		"  server.loadUser({":                      false,
		"    return loadUser(id)":                  false,
		"// Call loadUser first.":                  false,
	} {
		content := "first line\n" + line + "\nlast = line\n"
		start := strings.Index(content, name)
		if actual := isDefinition([]byte(content), start, start+len(name)); actual != expected {
			t.Errorf("isDefinition(%q) = %v, expected %v", line, actual, expected)
		}
	}
}
