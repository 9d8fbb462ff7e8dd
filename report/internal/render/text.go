package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// inert spells out whatever could drive a terminal, reorder text or break XML: ESC becomes `\x1b`.
// Line feeds and tabs stay.
func inert(text string) string {
	if isPlainASCII(text) {
		return text
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

var lineJoiner = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine is inert text with no line breaks or tabs.
func oneLine(text string) string {
	if isPlainASCII(text) {
		return text
	}
	return lineJoiner.Replace(inert(text))
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// displayWidth counts a terminal's columns: two for a wide character, none for a combining one.
func displayWidth(text string) int {
	if isPlainASCII(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

func longestWord(text string) int {
	longest := 0
	for word := range strings.SplitSeq(text, " ") {
		longest = max(longest, displayWidth(word))
	}
	return longest
}

// wrap breaks one line of text into lines of at most width columns. It always returns a line.
func wrap(text string, width int) []string {
	var lines []string
	for {
		end := lineEnd(text, width)
		lines = append(lines, strings.TrimRight(text[:end], " "))
		if text = strings.TrimLeft(text[end:], " "); text == "" {
			return lines
		}
	}
}

// lineEnd picks where to break: at a space, else after a name's punctuation, else between any two characters.
func lineEnd(text string, width int) int {
	var used, end, space, comma, joint int
	for state := -1; end < len(text); {
		var character string
		var columns int
		if next := text[end:min(end+2, len(text))]; isPlainASCII(next) && state < 0 {
			character, columns = next[:1], 1
		} else {
			character, _, columns, state = uniseg.FirstGraphemeClusterInString(text[end:], state)
		}
		if character == " " {
			space = end
		}
		if used += columns; used > width && end > 0 {
			for _, at := range []int{space, comma, joint} {
				if at > 0 {
					return at
				}
			}
			return end
		}
		end += len(character)
		switch {
		case used*3 < width:
		case character == "," || character == "/":
			comma = end
		case character == "-" || character == "." || character == "=":
			joint = end
		}
	}
	return end
}

// lineCount is how many lines a text takes, once wrapped.
func lineCount(text string, width int) int {
	if len(text) <= width && !strings.Contains(text, "\n") {
		return 1
	}
	lines := 0
	for line := range strings.SplitSeq(text, "\n") {
		lines += len(wrap(line, width))
	}
	return lines
}
