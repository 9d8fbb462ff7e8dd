package scan

import "bytes"

// yamlPruner copies what a rule keeps of block YAML, as JSON. It knows the YAML that kubectl prints:
// its methods return false at anything else, and the text then goes to the library.
type yamlPruner struct {
	out  *Object
	text []byte
	// at is the first byte of the next line that has content, and indent its column: -1 at the end.
	at, indent int
	depth      int
	vetoed     bool
	lineFeeds  []byte
	// element is the index in the nearest sequence.
	element int
	recall  recall
	pattern pattern
}

// prune reads a mapping or, if entry is set, the one entry of a sequence.
func (p *yamlPruner) prune(text []byte, entry bool, rule *Rule) bool {
	p.out.reset()
	p.depth, p.element = 0, 0
	if !p.load(text) {
		return false
	}
	p.seek(0)
	if p.indent < 0 {
		return false
	}
	if entry {
		return p.isDash(p.at) && p.entry(p.at, p.indent, rule) && p.indent < 0
	}
	return p.block(p.at, p.indent, -1, rule) && p.indent < 0
}

// pruneItem is prune for a text that may be a replica of the last.
func (p *yamlPruner) pruneItem(text []byte, entry bool, rule *Rule) bool {
	if p.pattern.apply(text, p.out, rule, entry, readYAMLScalar) == len(text) {
		return true
	}
	if !p.prune(text, entry, rule) {
		return false
	}
	p.pattern.learn(p.text, p.out, rule, entry)
	return true
}

// unusualText lists what YAML gives a meaning that this scanner does not know: tabs, rare line breaks and marks.
var unusualText = [][]byte{{'\t'}, {0}, []byte("\u0085"), []byte("\u2028"), []byte("\u2029"), []byte("\ufeff")}

// load takes the text in, so that each of its lines ends in a bare line feed.
func (p *yamlPruner) load(text []byte) bool {
	if bytes.IndexByte(text, '\r') >= 0 || !bytes.HasSuffix(text, []byte{'\n'}) {
		p.lineFeeds = p.lineFeeds[:0]
		for line := range bytes.Lines(text) {
			line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
			p.lineFeeds = append(append(p.lineFeeds, line...), '\n')
		}
		if text = p.lineFeeds; bytes.IndexByte(text, '\r') >= 0 {
			return false
		}
	}
	p.text = text
	for _, unusual := range unusualText {
		if bytes.Contains(text, unusual) {
			return false
		}
	}
	return true
}

// seek moves to the first line with content, from the one that starts at i.
func (p *yamlPruner) seek(i int) {
	for i < len(p.text) {
		first := skipIndent(p.text, i)
		if c := p.text[first]; c != '\n' && c != '#' {
			p.at, p.indent = first, first-i
			return
		}
		i = p.lineEnd(first) + 1
	}
	p.at, p.indent = i, -1
}

func (p *yamlPruner) lineEnd(i int) int {
	for ; i+8 <= len(p.text); i += 8 {
		if flags := below(word(p.text, i)^('\n'*eachByte), 1); flags != 0 {
			return i + firstFlagged(flags)
		}
	}
	return i + bytes.IndexByte(p.text[i:], '\n')
}

func (p *yamlPruner) isDash(i int) bool { return p.text[i] == '-' && isBlank(p.text[i+1]) }

func isBlank(c byte) bool { return c == ' ' || c == '\n' }

// block reads the node at i, which is in the given column, inside a collection in column parent.
func (p *yamlPruner) block(i, column, parent int, rule *Rule) bool {
	if p.depth++; p.depth > maxDepth {
		return false
	}
	var ok bool
	if p.isDash(i) {
		ok = p.sequence(i, column, rule)
	} else if key, end := p.key(i); end != failed {
		ok = p.mapping(key, end, column, rule)
	} else {
		ok = parent >= 0 && p.scalar(i, parent, rule)
	}
	p.depth--
	return ok
}

func (p *yamlPruner) sequence(i, column int, rule *Rule) bool {
	p.emit(rule, "[")
	outer := p.element
	for p.element = 0; ; p.element++ {
		at := len(p.out.JSON)
		p.vetoed = false
		if !p.entry(i, column, rule) || p.indent > column {
			return false
		}
		if rule != nil {
			p.out.endElement(at, p.vetoed)
		}
		if i = p.at; p.indent < column || !p.isDash(i) {
			break
		}
	}
	if rule != nil {
		p.out.end(']')
	}
	p.vetoed, p.element = false, outer
	return true
}

// entry reads what follows the dash at i.
func (p *yamlPruner) entry(i, column int, rule *Rule) bool {
	first := skipIndent(p.text, i+1)
	if c := p.text[first]; c != '\n' && c != '#' {
		return p.block(first, column+first-i, column, rule)
	}
	if p.seek(p.lineEnd(first) + 1); p.indent > column {
		return p.block(p.at, p.indent, column, rule)
	}
	p.emit(rule, "null")
	return true
}

// mapping reads on from its first key, whose colon ends at i.
func (p *yamlPruner) mapping(key []byte, i, column int, rule *Rule) bool {
	p.emit(rule, "{")
	var seen uint64
	vetoed := false
	for {
		var f *field
		if rule != nil {
			f = rule.find(key)
		}
		if f == nil {
			if rule == nil && !p.value(i, column, nil) || rule != nil && !p.member(i, column, key, nil) {
				return false
			}
		} else {
			isQuoted := p.text[i-2] == '"' || p.text[i-2] == '\''
			if seen&f.bit != 0 || f == wholeField && !isQuoted && !isPlainString(key) {
				return false
			}
			seen |= f.bit
			keyAt := len(p.out.JSON)
			p.out.JSON = append(appendString(p.out.JSON, key), ':')
			valueAt := len(p.out.JSON)
			if !p.member(i, column, key, f.rule) {
				return false
			}
			vetoed = p.out.endMember(f, keyAt, valueAt) || vetoed
		}
		if p.indent < column {
			break
		}
		if key, i = p.key(p.at); i == failed || p.indent > column {
			return false
		}
	}
	if rule != nil {
		p.out.end('}')
	}
	p.vetoed = vetoed
	return true
}

// key returns the key at start and the index past its colon, or failed.
func (p *yamlPruner) key(start int) ([]byte, int) {
	text := p.text
	if c := text[start]; !isLetter(c) {
		if c == '"' || c == '\'' {
			return p.quotedKey(start)
		}
		if !isDigit(c) && c != '_' && c != '/' && (c != '.' || text[start+1] == '.') {
			return nil, failed
		}
	}
	for i := start; ; i++ {
		for ; i+8 <= len(text); i += 8 {
			w := word(text, i)
			if flags := below(w, '!') | below(w^(':'*eachByte), 1); flags != 0 {
				i += firstFlagged(flags)
				break
			}
		}
		switch c := text[i]; {
		case c == ':' && isBlank(text[i+1]):
			return text[start:i], i + 1
		case c == '\n', c == ' ' && (text[i+1] == '#' || text[i+1] == ':'):
			return nil, failed
		}
	}
}

func (p *yamlPruner) quotedKey(start int) ([]byte, int) {
	rest := p.text[start+1 : p.lineEnd(start)+1]
	n := bytes.IndexByte(rest, p.text[start])
	if n < 0 || rest[n+1] != ':' || !isBlank(rest[n+2]) || bytes.IndexByte(rest[:n], '\\') >= 0 {
		return nil, failed
	}
	return rest[:n], start + n + 3
}

// member is value, but does not scan a block that is the same as last time.
func (p *yamlPruner) member(i, column int, key []byte, rule *Rule) bool {
	if p.text[i] != '\n' || rule != nil && rule.fillsSlots {
		return p.value(i, column, rule)
	}
	// A block's end shows only in the start of the next line, so that is part of the text.
	const lookahead = len("- ")
	level := column*maxDepth + p.depth
	last := p.recall.entry(key, column, p.element)
	if last.matches(p.text[i:], rule, level) {
		p.out.JSON = append(p.out.JSON, last.kept...)
		p.at = i + len(last.text) - lookahead
		p.indent = p.at - bytes.LastIndexByte(p.text[:p.at], '\n') - 1
		return true
	}
	at := len(p.out.JSON)
	ok := p.value(i, column, rule)
	if ok && p.indent >= 0 {
		last.store(p.text[i:p.at+lookahead], p.out.JSON[at:], rule, level)
	}
	return ok
}

// value reads what follows a key in the given column, whose colon ends at i.
func (p *yamlPruner) value(i, column int, rule *Rule) bool {
	for p.text[i] == ' ' {
		i++
	}
	switch p.text[i] {
	case '#':
		i = p.lineEnd(i)
	case '\n':
	default:
		return p.scalar(i, column, rule)
	}
	if p.seek(i + 1); p.indent > column || p.indent == column && p.isDash(p.at) {
		return p.block(p.at, p.indent, column, rule)
	}
	p.emit(rule, "null")
	return true
}

func (p *yamlPruner) emit(rule *Rule, text string) {
	if rule != nil {
		p.out.JSON = append(p.out.JSON, text...)
	}
}
