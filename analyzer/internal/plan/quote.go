package plan

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote makes a name one shell word. Kubernetes' own names need no quotes, but a snapshot is only a file.
func Quote(name string) string {
	if strings.HasPrefix(name, "-") {
		// No object has such a name, and kubectl must not take it for a flag.
		name = "./" + name
	}
	// Only a NUL cannot be quoted.
	quoted, _ := syntax.Quote(strings.ReplaceAll(name, "\x00", ""), syntax.LangBash)
	return quoted
}
