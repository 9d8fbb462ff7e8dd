package scan

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var slottedRule = MustCompile(`a b{a c{} d!} name@name labels spec@spec{containers{name}} volumes{name secret!}`, "name", "spec")

func outcome(o *Object) []string {
	parts := []string{string(o.JSON)}
	for _, slot := range o.slots {
		parts = append(parts, string(slot))
	}
	return parts
}

const (
	jsonOriginal = `{"kind": "A", "a": 1, "name": "one", "x": [true, "u", null], "labels": {"k": "v", "n": null},
		"volumes": [{"name": "token", "secret": 1}, {"name": "disk"}], "spec": {"containers": [{"y": 5, "name": "c"}]}}`
	yamlOriginal = "kind: A\na: 1\nname: one\nx:\n- true\n- \"u\"\n- long\n  text\nlabels:\n  k: v\n  m: null\n" +
		"volumes:\n- name: token\n  secret: 1\n- name: disk\nspec:\n  containers:\n  - z: 5\n    name: c\n"
)

// replicaEdits are pairs of texts: the first few make a replica, and the others something else.
var replicaEdits = [][2]string{
	{"one", "another"}, {"one", "o"}, {"1", "123"}, {"token", "token-2"}, {"disk", "d"}, {"true", "false"}, {`"u"`, "7"}, {"5", `"5"`},
	{"1", "null"}, {"1", "{}"}, {"1", "01"}, {"one", `o"e`}, {"one", "no"}, {"true", "a: b"}, {"null", "1"}, {"name", "mane"},
	{`"c"`, `"d"`}, {": c\n", ": d\n"}, {"long", `"long"`}, {`"a": 1`, `"name": "zero"`},
}

const trueReplicas = 8

func TestAReplicaIsNotScanned(t *testing.T) {
	for _, edit := range replicaEdits[:trueReplicas] {
		j, y := &jsonPruner{out: &Object{}}, &yamlPruner{out: &Object{}}
		if _, err := j.pruneItem([]byte(jsonOriginal), slottedRule); err != nil || !y.pruneItem([]byte(yamlOriginal), false, slottedRule) {
			t.Fatal("the original was not read:", err)
		}
		if text := strings.Replace(jsonOriginal, edit[0], edit[1], 1); j.pattern.apply([]byte(text), j.out, slottedRule, false, readJSONScalar) != len(text) {
			t.Errorf("JSON with %q does not fit the pattern", edit)
		}
		if text := strings.Replace(yamlOriginal, edit[0], edit[1], 1); y.pattern.apply([]byte(text), y.out, slottedRule, false, readYAMLScalar) != len(text) {
			t.Errorf("YAML with %q does not fit the pattern", edit)
		}
	}
}

// FuzzReplica checks that a text is read the same after a similar one as it is alone.
func FuzzReplica(f *testing.F) {
	for _, edit := range replicaEdits {
		f.Add([]byte(jsonOriginal), []byte(edit[0]), []byte(edit[1]))
		f.Add([]byte(yamlOriginal), []byte(edit[0]), []byte(edit[1]))
	}
	f.Add([]byte(`{"name":"first","name":"last"}`), []byte("first"), []byte("other"))
	f.Fuzz(func(t *testing.T, original, from, to []byte) {
		replica := bytes.ReplaceAll(original, from, to)
		for _, variant := range []bool{false, true} {
			after, alone := &jsonPruner{out: &Object{}, flow: variant}, &jsonPruner{out: &Object{}, flow: variant}
			_, _ = after.pruneItem(original, slottedRule)
			got, _ := after.pruneItem(replica, slottedRule)
			want, err := alone.prune(replica, slottedRule)
			if diff := cmp.Diff(outcome(alone.out), outcome(after.out)); got != want || err == nil && diff != "" {
				t.Fatalf("JSON: read %d bytes, and alone %d\n%s", got, want, diff)
			}

			yamlAfter, yamlAlone := &yamlPruner{out: &Object{}}, &yamlPruner{out: &Object{}}
			yamlAfter.pruneItem(original, variant, slottedRule)
			isRead, isReadAlone := yamlAfter.pruneItem(replica, variant, slottedRule), yamlAlone.prune(replica, variant, slottedRule)
			if diff := cmp.Diff(outcome(yamlAlone.out), outcome(yamlAfter.out)); isRead != isReadAlone || isRead && diff != "" {
				t.Fatalf("YAML: read is %v, and alone %v\n%s", isRead, isReadAlone, diff)
			}
		}
	})
}
