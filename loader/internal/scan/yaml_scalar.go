package scan

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// scalar reads the scalar or empty collection at i, inside a collection in column parent.
func (p *yamlPruner) scalar(i, parent int, rule *Rule) bool {
	keptAt := len(p.out.JSON)
	if !p.anyScalar(i, parent, rule) {
		return false
	}
	isNull := rule != nil && p.out.JSON[keptAt] == 'n'
	if end := wordEnd(p.text, i); end != failed && end+1 == p.at-max(p.indent, 0) && !isNull {
		p.out.addHole(i, end, keptAt)
	}
	return true
}

// wordEnd returns the index of the line feed after a scalar that is one word of ASCII, bare or in double quotes.
// It is failed for anything else.
func wordEnd(text []byte, start int) int {
	i := start
	for ; i+8 <= len(text); i += 8 {
		if w := word(text, i); below(w, '!')|w&highBits != 0 {
			i += firstFlagged(below(w, '!') | w&highBits)
			break
		}
	}
	for i < len(text) && text[i] > ' ' && text[i] < 0x80 {
		i++
	}
	if i == len(text) || text[i] != '\n' {
		return failed
	}
	first := text[start]
	if first == '"' && text[i-1] == '"' && plainRun(text, start+1) == i-1 || (isLetter(first) || isDigit(first)) && text[i-1] != ':' {
		return i
	}
	return failed
}

func readYAMLScalar(out, text []byte, i int, keep bool) ([]byte, int) {
	end := wordEnd(text, i)
	if end == failed || !keep {
		return out, end
	}
	switch scalar := text[i:end]; {
	case scalar[0] == '"', scalar[0] != 'n' && isJSONLiteral(scalar):
		return append(out, scalar...), end
	case isPlainString(scalar):
		return appendString(out, scalar), end
	}
	return out, failed
}

func (p *yamlPruner) anyScalar(i, parent int, rule *Rule) bool {
	switch c := p.text[i]; c {
	case '"', '\'':
		return p.quoted(i, rule)
	case '|', '>':
		return rule == nil && p.skipLiteral(i, parent)
	case '{', '[':
		// In ASCII, each closing bracket is two places after the opening one.
		if p.text[i+1] != c+2 {
			return false
		}
		if rule != nil {
			p.out.JSON = append(p.out.JSON, c, c+2)
		}
		return p.endLine(i + 2)
	case '*':
		if !bytes.HasPrefix(p.text[i:], []byte("***")) {
			return false
		}
	case '-', '?', ':':
		if isBlank(p.text[i+1]) {
			return false
		}
	case '&', '!', '%', '@', '`', ',', ']', '}':
		return false
	}
	return p.plain(i, parent, rule)
}

// endLine moves to the next line, if only a comment is left of this one.
func (p *yamlPruner) endLine(i int) bool {
	if p.text[i] != '\n' {
		if i = skipIndent(p.text, i); p.text[i] != '\n' && p.text[i] != '#' {
			return false
		}
		i = p.lineEnd(i)
	}
	p.seek(i + 1)
	return true
}

func (p *yamlPruner) plain(i, parent int, rule *Rule) bool {
	end := p.lineEnd(i)
	text := p.text[i:end]
	p.seek(end + 1)
	if rule == nil {
		for p.indent > parent {
			end = p.lineEnd(p.at)
			if holdsKey(p.text[p.at:end]) {
				return false
			}
			p.seek(end + 1)
		}
		return true
	}
	if bytes.IndexByte(text, ' ') >= 0 {
		text, _, _ = bytes.Cut(text, []byte(" #"))
		if text = bytes.TrimRight(text, " "); holdsKey(text) {
			return false
		}
	}
	switch {
	case p.indent > parent || text[len(text)-1] == ':':
		return false
	case isPlainString(text):
		p.out.JSON = appendString(p.out.JSON, text)
	case isJSONLiteral(text):
		p.out.JSON = append(p.out.JSON, text...)
	default:
		return p.askLibrary(text)
	}
	return true
}

func holdsKey(line []byte) bool {
	return line[len(line)-1] == ':' || bytes.Contains(line, []byte(": "))
}

func (p *yamlPruner) quoted(start int, rule *Rule) bool {
	quote, i, simple := p.text[start], start+1, true
	for ; ; i++ {
		if quote == '"' {
			i = plainRun(p.text, i)
		}
		if i >= len(p.text) {
			return false
		}
		c := p.text[i]
		if c == '\\' && quote == '"' || c == '\'' && quote == c && p.text[i+1] == c {
			i, simple = i+1, false
			continue
		}
		if c == quote {
			break
		}
		simple = simple && c != '\n'
	}
	if rule != nil {
		if simple {
			p.out.JSON = appendString(p.out.JSON, p.text[start+1:i])
		} else if !p.askLibrary(p.text[start : i+1]) {
			return false
		}
	}
	return p.endLine(i + 1)
}

// skipLiteral passes over a block scalar.
func (p *yamlPruner) skipLiteral(i, parent int) bool {
	for i++; p.text[i] == '+' || p.text[i] == '-' || isDigit(p.text[i]); {
		i++
	}
	if !p.endLine(i) {
		return false
	}
	for p.indent > parent {
		p.seek(p.lineEnd(p.at) + 1)
	}
	return true
}

// askLibrary converts one scalar whose type or text is not obvious.
func (p *yamlPruner) askLibrary(scalar []byte) bool {
	converted, err := yamlToJSON(append([]byte("- "), scalar...))
	if err != nil {
		return false
	}
	p.out.JSON = append(p.out.JSON, converted[1:len(converted)-1]...)
	return true
}

// isPlainString reports whether unquoted text is certainly a string in YAML 1.1.
func isPlainString(text []byte) bool {
	switch first := text[0]; {
	case isLetter(first):
		if len(text) > len("false") || strings.IndexByte("yntfo", first|0x20) < 0 {
			return true
		}
		switch strings.ToLower(string(text)) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
		return true
	case isDigit(first):
		isUID := len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-'
		return isUID || bytes.Count(text, []byte{'.'}) > 1 || bytes.ContainsAny(text, "ghijklmnpqrsuvwyGHIJKLMNPQRSUVWY/")
	default:
		return first == '/' || first == '*'
	}
}

// isJSONLiteral reports whether text means the same in JSON and in YAML.
func isJSONLiteral(text []byte) bool {
	switch string(text) {
	case "true", "false", "null", "0":
		return true
	}
	end, _ := digitsEnd(text, 0)
	return end == len(text) && text[0] != '0' && len(text) <= 18
}

func appendString(out, text []byte) []byte {
	if plainRun(text, 0) == len(text) {
		return append(append(append(out, '"'), text...), '"')
	}
	// The call mends invalid Unicode, and reports it needlessly.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
