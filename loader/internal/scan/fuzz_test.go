package scan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// sampleRule has every part of the notation but slots.
var sampleRule = MustCompile(`a b{a c{} d!} name labels spec{containers{name resources} volumes{name secret!}}`)

// prunePlainly is what the scanners must agree with.
func prunePlainly(value any, rule *Rule) (kept any, vetoed bool) {
	switch value := value.(type) {
	case []any:
		elements := []any{}
		for _, element := range value {
			if kept, vetoed := prunePlainly(element, rule); !vetoed {
				elements = append(elements, kept)
			}
		}
		return elements, false
	case map[string]any:
		members := map[string]any{}
		for key, member := range value {
			if f := rule.find([]byte(key)); f == wholeField || f != nil && f.slot == noSlot && member != nil {
				members[key], _ = prunePlainly(member, f.rule)
				vetoed = vetoed || f.veto
			}
		}
		return members, vetoed
	}
	return value, false
}

func parse(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

func requireKept(t *testing.T, got, whole []byte, rule *Rule) {
	t.Helper()
	want, _ := prunePlainly(parse(t, whole), rule)
	if diff := cmp.Diff(want, parse(t, got)); diff != "" {
		t.Fatalf("-library +scanner:\n%s", diff)
	}
}

// repeatsKey reports whether JSON has a key twice in one object, where a null or a veto makes the order matter.
func repeatsKey(text []byte) bool {
	_, err := yaml.YAMLToJSONStrict(text)
	return err != nil
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e+3, true, null], "x": {"y": "\u00e9\n\"\\"}, "b": [{"a": 1, "d": {}}, {"c": {"e": 2}}]}`,
		"{\r\n\t\"n\\u0061me\" :\t\"é\" ,\"labels\":{\"\":null}}", `[{"x":[1]},{"x":[1]},{"x":[1}]`,
		`{"a":01}`, `{"a":1,}`, `{"a":"\x"}`, `{"x":"a` + "\n" + `"}`, `{"x":tru}`, `{"x" 1}`, `[1 2]`, `"`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p := &jsonPruner{out: &Object{}}
		text = text[skipSpace(text, 0):]
		if bytes.Contains(text, []byte(redactionMark)) || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxDepth {
			return
		}
		// The second pass with each rule is answered from what the first recalls.
		for _, rule := range []*Rule{nil, keepWhole, keepWhole, sampleRule, sampleRule} {
			n, err := p.prune(text, rule)
			accepted := err == nil && skipSpace(text, n) == len(text)
			if accepted != json.Valid(text) {
				t.Fatalf("accepted = %v, unlike the library", accepted)
			}
			if accepted && utf8.Valid(text) && (rule == keepWhole || rule != nil && !repeatsKey(text)) {
				requireKept(t, p.out.JSON, text, rule)
			}
		}
	})
}

var yamlSeeds = []string{
	"a:\n- 1\n- 0x10\n- 1e3\n- 100m\n- \"5\"\n- yes\n- ~\n- 2026-01-05T08:00:00Z\n- -1\n- {}\n- []\n- 'it''s'\nname: a b # c\n",
	"b:\n- a: 1\n  d: x\n- c:\n    e: 2\n-\n  a:\n  - - 1\n    - 2\nx: |-\n  a: 1\n   # no\n\n  \"b\nlabels:\n  \"on\": x\n  k.io/y: \"\"\n",
	"x: \"one\n  a: \\\" two\"\nz: plain\n  goes on\nname: 'a\n\n  b'\nlabels:\n  .: {}\n  k:{\"t\":\"R\"}: 1\n",
	"spec:\r\n  containers:\r\n  - name: a\r\n    env:\r\n    - value: x\r\n  - name: b\r\n    env:\r\n    - value: x\r\n      y: 1\r\n",
	"x: &one {a: 1}\na: *one\n<<: *one\n", "x: \"open\na: 1\nb: closed\"\n", "a: 1\na: 2\n", "x:\ty\n? a\n: 1\n", "a: >\n  text\n",
}

func FuzzYAML(f *testing.F) {
	for _, seed := range yamlSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p := &yamlPruner{out: &Object{}}
		converted, err := convertWithinLimit(text)
		for _, rule := range []*Rule{keepWhole, keepWhole, sampleRule, sampleRule} {
			if p.prune(text, false, rule) && err == nil && utf8.Valid(text) && !slices.ContainsFunc(slices.Collect(bytes.Lines(text)), isMarker) {
				requireKept(t, p.out.JSON, converted, rule)
			}
		}
	})
}

// FuzzYAMLList checks where a list is cut into items.
func FuzzYAMLList(f *testing.F) {
	for _, seed := range yamlSeeds {
		f.Add("- " + strings.ReplaceAll(seed, "\n", "\n  ") + "\n# between\n- name: last\n")
	}
	f.Add("- labels: &same\n    a: b\n- labels: *same\n")
	f.Add("  - name: \"one\n- two\"\n  - name: {a: 1,\nb: 2}\n")
	f.Fuzz(func(t *testing.T, items string) {
		text := "apiVersion: v1\nitems:\n" + items + "\nkind: ThingList\n"
		got := &collector{}
		err := Read(strings.NewReader(text), sampleSchema, Type{}, got)

		converted, libraryErr := convertWithinLimit([]byte(text))
		var list struct{ Items []map[string]json.RawMessage }
		if libraryErr != nil || !isOneList(text) || json.Unmarshal(converted, &list) != nil || !utf8.ValidString(text) ||
			bytes.Count(converted, []byte(`"items"`)) != 1 || !bytes.Contains(converted, []byte(`"kind":"ThingList"`)) {
			return
		}
		if err != nil || len(got.objects) != len(list.Items) {
			t.Fatalf("read %d items and %v; the library reads %d", len(got.objects), err, len(list.Items))
		}
		for i, item := range list.Items {
			whole, _ := json.Marshal(item)
			requireKept(t, []byte(got.objects[i]), whole, sampleRule)
		}
	})
}

// isOneList leaves out the texts that are read as several documents on purpose, and those with odd line breaks.
func isOneList(text string) bool {
	mapping := &yamlMapping{}
	for line := range strings.Lines(text) {
		if mapping.endsAt([]byte(line)) {
			return false
		}
	}
	return !strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029\ufeff") && strings.Count(text, "- ")+strings.Count(text, "[") < maxDepth/2
}

// FuzzKYAML checks the flow style that the JSON scanner reads for itself.
func FuzzKYAML(f *testing.F) {
	f.Add(`{name: "a", labels: {k.io/x: "1", "on": "\u00e9",}, x: [{y: 1,}, ], a: [1, true, null],}`)
	f.Add("{\n  # comment }\n  name: \"\\\n    one\\n\\\n    \",\n  x: 'a}', a: bare text,\n}")
	f.Fuzz(func(t *testing.T, text string) {
		p := &jsonPruner{out: &Object{}, flow: true}
		n, err := p.prune([]byte(text), sampleRule)
		if err != nil || text[0] != '{' || repeatsKey([]byte(text[:n])) || !utf8.ValidString(text) || strings.ContainsAny(text, "\u0085\u2028\u2029") {
			return
		}
		converted, _ := yaml.YAMLToJSON([]byte(text[:n]))
		// The library writes numbers its own way.
		got, err := yaml.YAMLToJSON(p.out.JSON)
		if err == nil {
			requireKept(t, got, converted, sampleRule)
		}
	})
}
