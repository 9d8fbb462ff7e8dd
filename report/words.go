package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"headroom/report/internal/render"
)

func number(n int) string { return render.Amount(render.Count, int64(n)) }

// plural is "1 pod" or "1,204 pods".
func plural(n int, noun string) string { return counted(n, noun, noun+"s") }

// counted is a number with the words that agree with it: counted(2, "pod moves", "pods move").
func counted(n int, one, many string) string { return number(n) + " " + agreeing(n, one, many) }

func agreeing(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// sentenceList is "a", "a and b" or "a, b and c".
func sentenceList(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// someOf is a sentenceList of at most limit items: "a, b and 7 more".
func someOf(items []string, limit int) string {
	if len(items) <= limit {
		return sentenceList(items)
	}
	return strings.Join(items[:limit-1], ", ") + " and " + number(len(items)-limit+1) + " more"
}

func capitalized(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// qualified is "namespace/name", or the name of an object that has no namespace.
func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

func countCell(n int) render.Cell { return render.Number(int64(n)) }

func yesNoCell(yes bool) render.Cell {
	if yes {
		return render.String("yes")
	}
	return render.String("no")
}
