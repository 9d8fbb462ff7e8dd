package scan

import "bytes"

// recall holds the last text of each nested value, and what was kept of it. Replicas repeat their labels,
// owners, probes and resources byte for byte, and comparing is many times faster than scanning.
type recall [256]recalled

type recalled struct {
	text, kept []byte
	rule       *Rule
	// level is where the text stood: it means the same only there.
	level  int
	misses uint8
}

const (
	maxRecalled = 16 << 10
	// A value that keeps changing is stored only once in so many misses.
	patience = 16
)

// entry picks the place for a key's value; element is the index in the nearest array.
func (r *recall) entry(key []byte, level, element int) *recalled {
	hash := uint32(len(key)) | uint32(level+element*37)<<24
	if len(key) > 0 {
		hash |= uint32(key[0])<<8 | uint32(key[len(key)/2])<<16
	}
	return &r[hash*0x9e3779b1>>24]
}

func (e *recalled) matches(text []byte, rule *Rule, level int) bool {
	if e.rule != rule || e.level != level || len(e.text) == 0 || !bytes.HasPrefix(text, e.text) {
		return false
	}
	e.misses = 0
	return true
}

func (e *recalled) store(text, kept []byte, rule *Rule, level int) {
	if e.misses++; len(text) > maxRecalled || e.misses > patience && e.misses%patience != 0 {
		return
	}
	e.text, e.kept = append(e.text[:0], text...), append(e.kept[:0], kept...)
	e.rule, e.level = rule, level
}
