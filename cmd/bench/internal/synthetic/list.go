package synthetic

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// syntax is how a list is written. The tail takes its kind, and the head its apiVersion.
type syntax struct {
	head, first, between, tail, emptyTail string
	// item lays out compact JSON.
	item func(jsontext.Value) ([]byte, error)
}

var (
	indentedJSON = syntax{
		head: "{\n    \"apiVersion\": %q,\n    \"items\": [", first: "\n        ", between: ",\n        ",
		tail:      "\n    ],\n    \"kind\": %q,\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
		emptyTail: "],\n    \"kind\": %q\n}\n",
		item: func(v jsontext.Value) ([]byte, error) {
			err := v.Indent(jsontext.WithIndentPrefix("        "), jsontext.WithIndent("    "))
			return v, err
		},
	}
	minifiedJSON = syntax{
		head: `{"apiVersion":%q,"items":[`, between: ",", tail: `],"kind":%q,"metadata":{"resourceVersion":""}}`, emptyTail: `],"kind":%q}`,
		item: func(v jsontext.Value) ([]byte, error) { return v, nil },
	}
	blockYAML = syntax{
		head: "---\napiVersion: %s\nitems:", first: "\n", tail: "kind: %s\nmetadata:\n  resourceVersion: \"1\"\n", emptyTail: " []\nkind: %s\n",
		item: func(v jsontext.Value) ([]byte, error) {
			return yaml.JSONToYAML(bytes.Join([][]byte{{'['}, v, {']'}}, nil))
		},
	}
)

// listWriter writes one list, and keeps its first failure.
type listWriter struct {
	w      io.Writer
	syntax syntax
	kind   string
	items  int
	err    error
}

func startList(w io.Writer, s syntax, apiVersion, kind string) *listWriter {
	l := &listWriter{w: w, syntax: s, kind: kind}
	_, l.err = fmt.Fprintf(w, s.head, apiVersion)
	return l
}

func (l *listWriter) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

// sortedJSON sorts the keys, as kubectl does.
func sortedJSON(object runtime.Object) (jsontext.Value, error) {
	text, err := json.Marshal(object, jsonv1.DefaultOptionsV1())
	value := jsontext.Value(text)
	if err == nil {
		err = value.Format(jsontext.ReorderRawObjects(true))
	}
	return value, err
}

func (l *listWriter) encode(object runtime.Object) []byte {
	value, err := sortedJSON(object)
	l.check(err)
	text, err := l.syntax.item(value)
	l.check(err)
	return text
}

func (l *listWriter) add(object runtime.Object) { l.addText(l.encode(object)) }

func (l *listWriter) addText(text []byte) {
	before := l.syntax.between
	if l.items++; l.items == 1 {
		before = l.syntax.first
	}
	_, err := io.WriteString(l.w, before)
	l.check(err)
	_, err = l.w.Write(text)
	l.check(err)
}

func (l *listWriter) end() error {
	tail := l.syntax.tail
	if l.items == 0 {
		tail = l.syntax.emptyTail
	}
	_, err := fmt.Fprintf(l.w, tail, l.kind)
	l.check(err)
	return l.err
}
