package scan

import (
	"encoding/binary"
	"math/bits"
)

// These repeat a byte eight times, to test eight bytes at once.
const (
	eachByte  = 0x0101010101010101
	highBits  = 0x80 * eachByte
	allSpaces = ' ' * eachByte
)

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8 : i+8]) }

// below flags the first byte of w that is less than n; flags after the first may be wrong.
func below(w, n uint64) uint64 { return (w - n*eachByte) &^ w & highBits }

func firstFlagged(flags uint64) int { return bits.TrailingZeros64(flags) >> 3 }

// skipIndent returns the index of the first byte from i that is not a space.
func skipIndent(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if other := word(b, i) ^ allSpaces; other != 0 {
			return i + firstFlagged(other)
		}
	}
	for i < len(b) && b[i] == ' ' {
		i++
	}
	return i
}

// skipSpace returns the index of the first byte from i that is not white space.
func skipSpace(b []byte, i int) int {
	if i < len(b) && b[i] > ' ' {
		return i
	}
	return skipSomeSpace(b, i)
}

func skipSomeSpace(b []byte, i int) int {
	for i < len(b) {
		if c := b[i]; c != '\n' && c != ' ' && c != '\r' && c != '\t' {
			break
		}
		for i++; i+8 <= len(b); i += 8 {
			if other := word(b, i) ^ allSpaces; other != 0 {
				i += firstFlagged(other)
				if b[i] > ' ' {
					return i
				}
				break
			}
		}
	}
	return i
}

// plainRun returns the index of the first quote, backslash or control character from i.
func plainRun(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		w := word(b, i)
		// Flipping one bit puts the quote just above the control characters.
		if flags := below(w^(2*eachByte), '!') | below(w^('\\'*eachByte), 1); flags != 0 {
			return i + firstFlagged(flags)
		}
	}
	for i < len(b) && b[i] != '"' && b[i] != '\\' && b[i] >= ' ' {
		i++
	}
	return i
}

// scalarEnd returns the index past the scalar at i, or that of the fault.
func scalarEnd(b []byte, i int) (int, bool) {
	switch b[i] {
	case '"':
		end := plainRun(b, i+1)
		if end < len(b) && b[end] == '"' {
			return end + 1, true
		}
		return stringEnd(b, end)
	case 't':
		return literalEnd(b, i, "true")
	case 'f':
		return literalEnd(b, i, "false")
	case 'n':
		return literalEnd(b, i, "null")
	}
	return numberEnd(b, i)
}

// stringEnd reads on from inside a string. It returns the index past the closing quote, or that of the fault.
func stringEnd(b []byte, i int) (int, bool) {
	for {
		i = plainRun(b, i)
		switch {
		case i >= len(b) || b[i] < ' ':
			return i, false
		case b[i] == '"':
			return i + 1, true
		case i+1 >= len(b):
			return len(b), false
		}
		switch b[i+1] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			end := i + 6
			for i += 2; i < end; i++ {
				if i >= len(b) || !isHex(b[i]) {
					return i, false
				}
			}
		default:
			return i + 1, false
		}
	}
}

// numberEnd returns the index past a number, or that of the fault.
func numberEnd(b []byte, i int) (int, bool) {
	if b[i] == '-' {
		i++
	}
	ok := true
	if i < len(b) && b[i] == '0' {
		i++
	} else {
		i, ok = digitsEnd(b, i)
	}
	if ok && i < len(b) && b[i] == '.' {
		i, ok = digitsEnd(b, i+1)
	}
	if ok && i < len(b) && b[i]|0x20 == 'e' {
		if i++; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		i, ok = digitsEnd(b, i)
	}
	return i, ok
}

func digitsEnd(b []byte, start int) (int, bool) {
	i := start
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return i, i > start
}

// literalEnd returns the index past the given word, or that of the first byte that differs.
func literalEnd(b []byte, i int, literal string) (int, bool) {
	for n := range len(literal) {
		if i+n >= len(b) || b[i+n] != literal[n] {
			return i + n, false
		}
	}
	return i + len(literal), true
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }

// isNameByte reports whether c may be part of a field's or a label's name.
func isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '/' || c == '_'
}
