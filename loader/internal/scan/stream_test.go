package scan

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"headroom/internal/english"

	"github.com/google/go-cmp/cmp"
)

var sampleSchema = &Schema{
	Rule:     func(Type) *Rule { return sampleRule },
	AnyKind:  sampleRule,
	Identify: func([]byte) Type { return Type{} },
}

// collector notes all that a stream hands over.
type collector struct {
	objects, kinds, stray, damage []string
	lists                         []List
	forgiving                     bool
}

func (c *collector) Decode(o *Object) ([2]string, error) {
	if strings.Contains(string(o.JSON), "undecodable") {
		return [2]string{}, errors.New("bad value")
	}
	return [2]string{string(o.JSON), o.Type.Kind}, nil
}

func (c *collector) Keep(object [2]string, _ bool) error {
	c.objects, c.kinds = append(c.objects, object[0]), append(c.kinds, object[1])
	return nil
}

func (c *collector) EndList(l List) error {
	c.lists = append(c.lists, l)
	return nil
}

func (c *collector) Stray(line []byte) { c.stray = append(c.stray, string(line)) }

func (c *collector) Damaged(e *Error) error {
	if c.damage = append(c.damage, e.Error()); c.forgiving {
		return nil
	}
	return e
}

func TestDocuments(t *testing.T) {
	const one, two = `{"kind":"A","name":"1"}`, `{"kind":"A","name":"2"}`
	const yamlList = "apiVersion: v1\nitems:\n- name: \"%d\"\nkind: AList\nmetadata: {}\n"
	for name, text := range map[string]string{
		"a list":                   `{"items":[` + one + `,` + two + `],"kind":"List"}`,
		"its kind before":          `{"kind":"AList","apiVersion":"v1","items":[{"name":"1"},{"name":"2"}]}`,
		"its kind after":           `{"apiVersion":"v1","items":[{"name":"1"},{"name":"2"}],"kind":"AList"}`,
		"JSON Lines":               one + "\n" + two + "\n",
		"a bare array":             `[` + one + `,` + two + `]`,
		"an array of lists":        `[{"kind":"List","items":[` + one + `]},{"items":[` + two + `]}]`,
		"braces around documents":  "{\n" + one + "\n" + two + "\n}\n",
		"logs between":             one + "\n" + logsStart + "c ====\n" + two + "\nlast" + logsEnd + "c ====\n" + two,
		"JSON and then YAML":       one + "\n---\nkind: A\nname: '2'\n",
		"YAML and then JSON":       "kind: A\nname: '1'\n" + two,
		"YAML documents":           "%YAML 1.1\n---\nkind: A\nname: '1'\n...\n--- # note\n---\nkind: A\nname: '2'",
		"YAML lists back to back":  fmt.Sprintf(yamlList+yamlList, 1, 2),
		"a prompt between lists":   fmt.Sprintf(yamlList+"[me@host ~]$ kubectl get a\n"+yamlList, 1, 2),
		"a bare sequence":          "- kind: A\n  name: '1'\n- kind: A\n  name: '2'\n",
		"indented YAML":            "  kind: List\n  items:\n    - kind: A\n      name: '1'\n\n    -\n      kind: A\n      name: '2'\n",
		"items in flow style":      "kind: List\nitems: [{kind: A, name: '1'}, {kind: A, name: '2'}]\n",
		"an alias across items":    "apiVersion: v1\nitems:\n- name: '1'\n- x: &n '2'\n  name: *n\nkind: AList\n",
		"KYAML":                    "---\n{\n  items: [{\n    kind: \"A\",\n    name: \"1\",\n  }, {\n    # note\n    kind: A,\n    name: \"\\\n      2\",\n  }],\n  kind: \"List\",\n}\n",
		"redaction in unread JSON": `{"kind":"A","x":***HIDDEN***,"name":"1"}` + two,
		"redaction in unread YAML": "kind: A\nx: ***HIDDEN***\nname: '1'\n---\nkind: A\nx: [***HIDDEN***]\nname: '2'\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := &collector{}
			if err := Read(iotest.OneByteReader(strings.NewReader(text)), sampleSchema, Type{}, got); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]string{`{"name":"1"}`, `{"name":"2"}`, "A", "A"}, append(got.objects, got.kinds...)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDamage(t *testing.T) {
	aliases := "kind: A\nx: &s " + strings.Repeat("x", 1<<16) + "\ny: [" + strings.Repeat("*s,", 100) + "]\n"
	for name, c := range map[string]struct{ text, want string }{
		"cut JSON":             {`{"items":[{"a":1},{"a":`, "ends inside item 2 (line 1, byte 23): the file was cut short"},
		"cut after the items":  {`{"items":[{"a":1}],"ki`, "ends at line 1, byte 22"},
		"a missing comma":      {"{\"items\":[\n{\"x\":1 \"a\":2}]}", "item 1 (line 2, byte 18): not valid JSON"},
		"JSON with no start":   {"   \"a\": 1\n},\n", "the start of the list is missing"},
		"a line with no start": {`{"kind":"A"}` + "\n" + `n":"v1","kind":"A","metadata":{}}`, "line 2, byte 13: not valid JSON"},
		"cut YAML":             {"apiVersion: v1\nitems:\n- kind: A\n- kind: A\n  na", "ends inside item 2 (line 5, byte 46)"},
		"YAML with no start":   {"kind: List\nmetadata: {}\n", "the start of the list is missing"},
		"broken YAML":          {"apiVersion: v1\nitems:\n- kind: A\n  x: 1\n    y: secret\nkind: List\n", "item 1 (line 5, byte 39): not valid YAML: mapping values"},
		"an unknown alias":     {"kind: A\nx: *secret\n", "an alias has no anchor"},
		"logs that never end":  {`{"kind":"A"}` + "\n" + logsStart + "c\nsecret", "cut short"},
		"a value":              {`[{"kind":"A"},{"kind":"A","a":"undecodable"}]`, "item 2 (line 1, byte 14): bad value"},
		"binary data":          {"\x7fELF\x00", "binary data"},
		"deep JSON":            {`{"x":` + strings.Repeat("[", 1000), "nesting is over the limit"},
		"deep YAML":            {"kind: A\nx:\n" + strings.Repeat("- ", 1000) + "1\n", "nesting is over the limit"},
		"deep lists":           {strings.Repeat(`{"items":[`, 9) + strings.Repeat(`]}`, 9), "lists within lists"},
		"a large alias":        {aliases, "aliases expand past the limit"},
		"a large object":       {`{"x":"` + strings.Repeat("x", maxObjectBytes), "over the limit of 32 MiB"},
		"too many values":      {`{"kind":"A","a":[` + strings.Repeat("{},", maxKeptValues+1) + `{}]}`, "over the limit of 50,000"},
		"too much that's kept": {`{"kind":"A","a":"` + strings.Repeat("x", maxKeptBytes) + `"}`, "over the limit of 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			err := Read(strings.NewReader(c.text), sampleSchema, Type{}, &collector{})
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// longLists write a list whose items hold text that looks like a boundary between items.
var longLists = map[string]struct{ start, item, between, end string }{
	"JSON":          {"{\n  \"items\": [\n", "    {\n      \"kind\": \"A\",\n      \"x\": \"%s\",\n      \"name\": \"%s\"\n    }", ",\n", "\n  ]\n}\n"},
	"minified JSON": {`{"items":[`, `{"kind":"A","y":[{},{"kind":"B"},{"kind":"B"}],"x":"%s","name":"%s"}`, ",", `]}`},
	"JSON Lines":    {"", `{"kind":"A","x":"%s","name":"%s"}`, "\n", "\n"},
	"YAML":          {"apiVersion: v1\nitems:\n", "- kind: A\n  x: \"%s\"\n  name: \"%s\"\n", "", "kind: List\n"},
	"KYAML":         {"{\n  items: [", "{\n    kind: \"A\",\n    x: \"%s\",\n    name: \"%s\",\n  }", ", ", "],\n}\n"},
}

func TestLongListsKeepTheirOrder(t *testing.T) {
	const count, broken = 4000, 3500
	for name, form := range longLists {
		t.Run(name, func(t *testing.T) {
			var items, want []string
			for i := range count {
				items = append(items, fmt.Sprintf(form.item, strings.Repeat("x", 500+i%997), fmt.Sprint(i)))
				want = append(want, fmt.Sprintf(`{"name":"%d"}`, i))
			}
			whole := form.start + strings.Join(items, form.between) + form.end
			items[broken] = fmt.Sprintf(form.item, "", "undecodable")
			damaged := form.start + strings.Join(items, form.between) + form.end

			got := &collector{forgiving: true}
			if err := Read(strings.NewReader(whole+damaged), sampleSchema, Type{}, got); err != nil {
				t.Fatal(err)
			}
			want = append(append(want, want[:broken]...), want[broken+1:count]...)
			if strings.Join(got.objects, "") != strings.Join(want, "") {
				t.Errorf("got %d objects, want %d in order", len(got.objects), len(want))
			}
			offset := len(whole) + strings.Index(damaged, items[broken]) + skipSpace([]byte(items[broken]), 0)
			place := fmt.Sprintf("line %s, byte %s", english.Number(strings.Count((whole + damaged)[:offset], "\n")+1), english.Number(offset))
			if len(got.damage) != 1 || !strings.Contains(got.damage[0], place) {
				t.Errorf("got damage %q, want one at %s", got.damage, place)
			}
		})
	}
}

func TestReadingGoesOnPastABrokenItem(t *testing.T) {
	for _, name := range []string{"JSON", "YAML"} {
		form := longLists[name]
		items := []string{fmt.Sprintf(form.item, "", "1"), fmt.Sprintf(form.item, `" "`, "2"), fmt.Sprintf(form.item, "", "3")}
		got := &collector{forgiving: true}
		if err := Read(strings.NewReader(form.start+strings.Join(items, form.between)+form.end), sampleSchema, Type{}, got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]string{`{"name":"1"}`, `{"name":"3"}`}, got.objects); diff != "" || len(got.lists) != 1 || !got.lists[0].Damaged {
			t.Errorf("%s: lists %v\n%s", name, got.lists, diff)
		}
	}
}
