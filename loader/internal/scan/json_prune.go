package scan

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// redactionMark is what support bundles put in place of a secret, with no regard for quotes.
const redactionMark = "***HIDDEN***"

// jsonPruner copies what a rule keeps of a JSON value, and checks the grammar of the rest.
// Its methods take the index of a value and return the index past it, or failed.
type jsonPruner struct {
	out *Object
	// flow also admits the bare keys and trailing commas of KYAML.
	flow   bool
	depth  int
	vetoed bool
	fault  indexedError
	// element is the index in the nearest array.
	element int
	recall  recall
	pattern pattern
}

const failed = -1

// prune reads the value at the start of b, and returns its length.
func (p *jsonPruner) prune(b []byte, rule *Rule) (int, error) {
	p.out.reset()
	p.depth, p.element = 0, 0
	end := p.value(b, 0, rule)
	if end == failed {
		fault := p.fault
		return 0, &fault
	}
	return end, nil
}

// pruneItem is prune for a value that may be a replica of the last.
func (p *jsonPruner) pruneItem(b []byte, rule *Rule) (int, error) {
	if n := p.pattern.apply(b, p.out, rule, p.flow, readJSONScalar); n != failed {
		return n, nil
	}
	n, err := p.prune(b, rule)
	if err == nil && b[0] == '{' {
		p.pattern.learn(b[:n], p.out, rule, p.flow)
	}
	return n, err
}

func readJSONScalar(out, b []byte, i int, keep bool) ([]byte, int) {
	if i >= len(b) || b[i] == 'n' {
		return out, failed
	}
	end, ok := scalarEnd(b, i)
	if !ok {
		return out, failed
	}
	if keep {
		out = append(out, b[i:end]...)
	}
	return out, end
}

func (p *jsonPruner) fail(b []byte, i int) int {
	p.fault = indexedError{i, errNotJSON}
	if i >= len(b) {
		p.fault = indexedError{len(b), ErrCutShort}
	}
	return failed
}

func (p *jsonPruner) value(b []byte, i int, rule *Rule) int {
	if i >= len(b) {
		return p.fail(b, i)
	}
	if b[i]|0x20 == '{' {
		return p.collection(b, i, rule)
	}
	end, ok := scalarEnd(b, i)
	if b[i] == '*' && rule == nil {
		end, ok = literalEnd(b, i, redactionMark)
	}
	if !ok {
		return p.fail(b, end)
	}
	keptAt := len(p.out.JSON)
	if rule != nil {
		p.out.JSON = append(p.out.JSON, b[i:end]...)
	}
	if b[i] != 'n' {
		p.out.addHole(i, end, keptAt)
	}
	return end
}

func (p *jsonPruner) collection(b []byte, i int, rule *Rule) int {
	if p.depth++; p.depth > maxDepth {
		p.fault = indexedError{i, errTooDeep}
		return failed
	}
	if b[i] == '{' {
		i = p.object(b, i, rule)
	} else {
		i = p.array(b, i, rule)
	}
	p.depth--
	return i
}

func (p *jsonPruner) object(b []byte, i int, rule *Rule) int {
	if rule != nil {
		p.out.JSON = append(p.out.JSON, '{')
	}
	vetoed := false
	i = skipSpace(b, i+1)
	for more := i >= len(b) || b[i] != '}'; more; {
		var key []byte
		if end := plainRun(b, i+1); end+2 < len(b) && b[i] == '"' && b[end] == '"' && b[end+1] == ':' {
			key, i = b[i+1:end], end+2
			if b[i] == ' ' {
				i++
			}
		} else if key, i = p.unusualKey(b, i); i == failed {
			return failed
		}
		i = skipSpace(b, i)

		var f *field
		if rule != nil {
			f = rule.find(key)
		}
		switch {
		case rule == nil:
			i = p.value(b, i, nil)
		case f == nil:
			i = p.member(b, i, key, nil)
		default:
			keyAt := len(p.out.JSON)
			p.out.JSON = append(append(append(p.out.JSON, '"'), key...), '"', ':')
			valueAt := len(p.out.JSON)
			i = p.member(b, i, key, f.rule)
			vetoed = i != failed && p.out.endMember(f, keyAt, valueAt) || vetoed
		}
		if i == failed {
			return failed
		}
		if i, more = p.next(b, i, '}'); i == failed {
			return failed
		}
	}
	if rule != nil {
		p.out.end('}')
	}
	p.vetoed = vetoed
	return i + 1
}

// member is value, but does not scan a collection that is the same as last time.
func (p *jsonPruner) member(b []byte, i int, key []byte, rule *Rule) int {
	if i >= len(b) || b[i]|0x20 != '{' || p.flow || rule != nil && rule.fillsSlots {
		return p.value(b, i, rule)
	}
	last := p.recall.entry(key, p.depth, p.element)
	if last.matches(b[i:], rule, p.depth) {
		p.out.JSON = append(p.out.JSON, last.kept...)
		return i + len(last.text)
	}
	at := len(p.out.JSON)
	end := p.collection(b, i, rule)
	if end != failed {
		last.store(b[i:end], p.out.JSON[at:], rule, p.depth)
	}
	return end
}

func (p *jsonPruner) array(b []byte, i int, rule *Rule) int {
	if rule != nil {
		p.out.JSON = append(p.out.JSON, '[')
	}
	i = skipSpace(b, i+1)
	outer := p.element
	p.element = 0
	for more := i >= len(b) || b[i] != ']'; more; p.element++ {
		at := len(p.out.JSON)
		p.vetoed = false
		if i = p.value(b, i, rule); i == failed {
			return failed
		}
		if rule != nil {
			p.out.endElement(at, p.vetoed)
		}
		if i, more = p.next(b, i, ']'); i == failed {
			return failed
		}
	}
	if rule != nil {
		p.out.end(']')
	}
	p.vetoed, p.element = false, outer
	return i + 1
}

// next moves from the end of one entry to the start of another, or else to the closing bracket.
func (p *jsonPruner) next(b []byte, i int, bracket byte) (at int, more bool) {
	i = skipSpace(b, i)
	switch {
	case i < len(b) && b[i] == ',':
		i = skipSpace(b, i+1)
		return i, !p.flow || i >= len(b) || b[i] != bracket
	case i < len(b) && b[i] == bracket:
		return i, false
	}
	return p.fail(b, i), false
}

// unusualKey reads a key that is escaped, bare, or apart from its colon. It returns the key as it
// stands between quotes, with no needless escape, and the index past the colon.
func (p *jsonPruner) unusualKey(b []byte, i int) ([]byte, int) {
	var key []byte
	switch {
	case i < len(b) && b[i] == '"':
		end, ok := stringEnd(b, i+1)
		if !ok {
			return nil, p.fail(b, end)
		}
		key = b[i+1 : end-1]
		if bytes.IndexByte(key, '\\') >= 0 {
			// Both calls mend invalid Unicode, and report it needlessly.
			plain, _ := jsontext.AppendUnquote(nil, b[i:end])
			key, _ = jsontext.AppendQuote(nil, plain)
			key = key[1 : len(key)-1]
		}
		i = end
	case p.flow:
		start := i
		for i < len(b) && isNameByte(b[i]) {
			i++
		}
		key = b[start:i]
		if i+1 >= len(b) {
			return nil, p.fail(b, len(b))
		}
		if len(key) == 0 || b[i+1] > ' ' || !isPlainString(key) {
			return nil, p.fail(b, i)
		}
	default:
		return nil, p.fail(b, i)
	}
	if i = skipSpace(b, i); i >= len(b) || b[i] != ':' {
		return nil, p.fail(b, i)
	}
	return key, i + 1
}
