package conformance

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

// renamings is how many other ways of breaking ties are tried before a difference counts.
const renamings = 200

const generatedName = `(node\d+|(?:web|db|job|bare|agent)\d+|` + plainNamespace + `|` + limitedNamespace + `|` + meteredNamespace + `|` + pinnedNamespace + `)`

var (
	originalName = regexp.MustCompile(`\b` + generatedName + `\b`)
	renamedName  = regexp.MustCompile(`\b[a-z]{2}` + generatedName + `\b`)
)

// renaming puts two random letters before the name of each node, namespace and workload.
//
// Kubernetes breaks ties between nodes at random, and its controllers race to create pods; the model goes by
// name in both. A renaming changes those choices and nothing else, so a difference that goes away under one
// is traced to a tie or a race. The nil renaming changes nothing.
type renaming map[string]string

func newRenaming(seed int, texts ...string) renaming {
	random, names := rand.New(rand.NewPCG(uint64(seed), 0)), renaming{}
	for _, text := range texts {
		for _, name := range originalName.FindAllString(text, -1) {
			if names[name] == "" {
				names[name] = string([]rune{'a' + random.Int32N(26), 'a' + random.Int32N(26)}) + name
			}
		}
	}
	return names
}

func (n renaming) apply(text string) string {
	if n == nil {
		return text
	}
	return originalName.ReplaceAllStringFunc(text, func(name string) string { return n[name] })
}

func (n renaming) undo(text string) string {
	if n == nil {
		return text
	}
	return renamedName.ReplaceAllString(text, "$1")
}

// expectButForTies is expect for a difference that depends on ties. The texts hold every name in play.
func (r *recording) expectButForTies(t *testing.T, subject, name string, difference func(renaming) string, texts ...string) {
	t.Helper()
	plain := difference(nil)
	for seed := 0; plain != "" && seed < renamings; seed++ {
		if difference(newRenaming(seed, texts...)) == "" {
			r.count(subject, "differ by a tie or a race")
			t.Logf("%s of %s agrees under renaming %d; under its own names (-real +model):\n%s", subject, name, seed, plain)
			return
		}
	}
	r.expect(t, subject, name, plain)
}
