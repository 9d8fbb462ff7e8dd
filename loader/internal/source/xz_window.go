package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

// xzGuard hands on an xz file unchanged, and fails at a block whose window is over the limit: the library
// makes room for whatever each block asks. Any other fault is left for the library to name.
type xzGuard struct {
	reader *bufio.Reader
	// next looks at what follows the bytes that are cleared.
	next            func() error
	offset, cleared int64
	checkSize       int64
	// numbers is how many of the index's numbers are yet to come.
	numbers uint64
}

func newXZGuard(r io.Reader) *xzGuard {
	g := &xzGuard{reader: bufio.NewReaderSize(r, 64<<10)}
	g.next = g.stream
	return g
}

func (g *xzGuard) Read(p []byte) (int, error) {
	for g.offset == g.cleared {
		if err := g.next(); err != nil {
			return 0, err
		}
	}
	n, err := g.reader.Read(p[:min(int64(len(p)), g.cleared-g.offset)])
	g.offset += int64(n)
	return n, err
}

// peek has zeros past the end, which the next read reports.
func (g *xzGuard) peek(n int) []byte {
	ahead, _ := g.reader.Peek(n)
	return append(bytes.Clone(ahead), make([]byte, n-len(ahead))...)
}

func (g *xzGuard) clear(n int64, next func() error) error {
	g.cleared, g.next = g.cleared+n, next
	return nil
}

// padding is what follows n more bytes, up to a multiple of four.
func (g *xzGuard) padding(n int64) int64 { return -(g.cleared + n) & 3 }

func (g *xzGuard) stream() error {
	header := g.peek(12)
	if header[0] == 0 {
		return g.clear(4, g.stream)
	}
	if g.checkSize = 0; header[7]&0xf != 0 {
		g.checkSize = 4 << ((header[7]&0xf - 1) / 3)
	}
	return g.clear(12, g.block)
}

func (g *xzGuard) block() error {
	words := int(g.peek(1)[0])
	if words == 0 {
		records, n := binary.Uvarint(g.peek(10)[1:])
		g.numbers = 2 * records
		return g.clear(1+int64(max(n, 0)), g.index)
	}
	// The header ends with the LZMA2 filter and its one property, padding and a checksum.
	header := g.peek(4*words + 4)
	if filter := bytes.LastIndex(header[:4*words], []byte{0x21, 0x01}); filter >= 0 {
		if code := min(header[filter+2], 40); int64(2|code&1)<<(code/2+11) > maxWindow {
			return errWindow
		}
	}
	return g.clear(int64(len(header)), g.chunk)
}

func (g *xzGuard) chunk() error {
	header := g.peek(5)
	sizeAt := func(i int) int64 { return int64(binary.BigEndian.Uint16(header[i:])) + 1 }
	switch control := header[0]; {
	case control == 0:
		return g.clear(1+g.padding(1)+g.checkSize, g.block)
	case control < 0x80:
		return g.clear(3+sizeAt(1), g.chunk)
	case control < 0xc0:
		return g.clear(5+sizeAt(3), g.chunk)
	}
	return g.clear(6+sizeAt(3), g.chunk)
}

func (g *xzGuard) index() error {
	const checksumAndFooter = 4 + 12
	if g.numbers == 0 {
		return g.clear(g.padding(0)+checksumAndFooter, g.stream)
	}
	if g.peek(1)[0] < 0x80 {
		g.numbers--
	}
	return g.clear(1, g.index)
}
