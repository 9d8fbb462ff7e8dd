package english

import (
	"math"
	"testing"
)

func TestPhrases(t *testing.T) {
	letters := []string{"a", "b", "c", "d"}
	for want, got := range map[string]string{
		"999":                        Number(999),
		"-100,000":                   Number(-100_000),
		"18,446,744,073,709,551,615": Number(uint64(math.MaxUint64)),
		"1 pod":                      Plural(1, "pod"),
		"1,204 pods":                 Plural(1204, "pod"),
		"":                           List(nil),
		"a":                          List(letters[:1]),
		"a, b, c and d":              List(letters),
		"a, b and c":                 SomeOf(letters[:3], 3),
		"a, b or 2 more":             OneOf(letters, 3),
		"a and b":                    Few([]string{"b", "a", "b"}),
		"Éa":                         Capitalized("éa"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
