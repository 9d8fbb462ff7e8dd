package scan

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// bufferSize is small enough for a run of items to stay in a core's cache.
const bufferSize = 512 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func newBuffer(size int) []byte {
	if size > bufferSize {
		return make([]byte, 0, size)
	}
	return buffers.Get().(*[bufferSize]byte)[:0]
}

func releaseBuffer(buffer []byte) {
	if cap(buffer) == bufferSize {
		buffers.Put((*[bufferSize]byte)(buffer[:bufferSize]))
	}
}

// window is the part of a stream that has been read and not yet used.
type window struct {
	reader io.Reader
	buffer []byte
	// rest is the unused end of buffer. It starts at offset, after so many line feeds.
	rest      []byte
	offset    int64
	lineFeeds int
	// stopped is io.EOF at the end of the stream, or else why no more can be read.
	stopped error
}

// more reads on, and reports whether rest grew. Slices of the old rest are then stale.
func (w *window) more() bool {
	if w.stopped != nil {
		return false
	}
	had := len(w.rest)
	if had >= maxObjectBytes {
		w.stopped = errTooLarge
		return false
	}
	if 2*had >= cap(w.buffer) {
		old := w.buffer
		w.buffer = append(newBuffer(min(2*had, maxObjectBytes)), w.rest...)
		releaseBuffer(old)
	} else {
		w.buffer = append(w.buffer[:0], w.rest...)
	}
	for len(w.buffer) < cap(w.buffer) && w.stopped == nil {
		var n int
		n, w.stopped = w.reader.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		w.buffer = w.buffer[:len(w.buffer)+n]
	}
	w.rest = w.buffer
	return len(w.rest) > had
}

// failure returns why reading stopped, unless that was the end of the stream.
func (w *window) failure() error {
	switch {
	case errors.Is(w.stopped, io.ErrUnexpectedEOF):
		return ErrCutShort
	case errors.Is(w.stopped, io.EOF):
		return nil
	}
	return w.stopped
}

func (w *window) advance(n int) {
	w.lineFeeds += bytes.Count(w.rest[:n], []byte{'\n'})
	w.offset += int64(n)
	w.rest = w.rest[n:]
}

// lineAt returns the line that starts at an index of rest, with its line feed. It is empty at the end.
func (w *window) lineAt(start int) []byte {
	for {
		if n := bytes.IndexByte(w.rest[start:], '\n'); n >= 0 {
			return w.rest[start : start+n+1]
		}
		if !w.more() {
			return w.rest[start:]
		}
	}
}

// peekAt returns the first byte from an index of rest that is not white space, and its index. It is 0 at the end.
func (w *window) peekAt(i int) (byte, int) {
	for {
		if i = skipSpace(w.rest, i); i < len(w.rest) {
			return w.rest[i], i
		}
		if !w.more() {
			return 0, i
		}
	}
}

// skipPast moves past the next occurrence of mark, or else to the end.
func (w *window) skipPast(mark []byte) bool {
	for {
		if i := bytes.Index(w.rest, mark); i >= 0 {
			w.advance(i + len(mark))
			return true
		}
		w.advance(max(0, len(w.rest)-len(mark)))
		if !w.more() {
			w.advance(len(w.rest))
			return false
		}
	}
}

// detach gives away the first n bytes of rest, and the buffer that holds them. The position does not move.
func (w *window) detach(n int) (text, buffer []byte) {
	text, buffer = w.rest[:n], w.buffer
	w.buffer = append(newBuffer(len(w.rest)-n), w.rest[n:]...)
	w.rest = w.buffer
	return text, buffer
}

// putBack undoes detach.
func (w *window) putBack(texts [][]byte) {
	old := w.buffer
	w.buffer = bytes.Join(append(texts, w.rest), nil)
	w.rest = w.buffer
	releaseBuffer(old)
}
