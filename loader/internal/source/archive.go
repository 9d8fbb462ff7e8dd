package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
)

const (
	// A member up to this size is read by another goroutine while the archive goes on.
	maxHandedOver = 3 << 20
	// A zip is read from its end, so one that is not a file is held in memory.
	maxPipedZip  = 192 << 20
	maxNestedZip = 48 << 20
	// maxTrailer is how far past a tar's end the checksum of its compression is looked for.
	maxTrailer = 16 << 20
)

var memberBuffers = sync.Pool{New: func() any { return new([maxHandedOver]byte) }}

func isTar(head []byte) bool {
	return len(head) >= 262 && string(head[257:262]) == "ustar" && bytes.IndexByte(head[:257], 0) >= 0
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func startsAsZip(r io.ReaderAt) bool {
	var head [4]byte
	n, _ := r.ReadAt(head[:], 0)
	return isZip(head[:n])
}

func member(archive File, name string) File {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	return File{Input: archive.Input, Name: archive.Name + ": " + name, Path: archive.Path + "/" + name}
}

func (w *Walker) failArchive(f File, err error) {
	f.Archive = true
	w.fail(f, err)
}

// handOver runs read on a free worker, or else here: waiting could deadlock with nested archives.
func (w *Walker) handOver(group *sync.WaitGroup, read func()) {
	select {
	case w.workers <- struct{}{}:
		group.Go(func() {
			read()
			<-w.workers
		})
	default:
		read()
	}
}

// readTar follows no link.
func (w *Walker) readTar(f File, r io.Reader, layers int) {
	counted := &countingReader{reader: r}
	archive := tar.NewReader(counted)
	last := ""
	for w.ctx.Err() == nil {
		before := counted.n
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// An archive ends in blocks of zeros, which the library does not insist on.
			if err = io.ErrUnexpectedEOF; counted.n-before >= 512 {
				var next io.Reader
				if next, err = appendedTar(r); next != nil {
					counted.reader, archive = next, tar.NewReader(counted)
					continue
				}
			}
			if err == nil {
				return
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			w.failArchive(f, fmt.Errorf("after %q (byte %d of the archive): %w", last, counted.n, err))
			return
		}
		last = header.Name
		if m := member(f, header.Name); header.Typeflag == tar.TypeReg && w.Wanted(m.Input, m.Path) {
			w.readMember(m, archive, header.Size, layers)
		}
		// A failure comes again with the next header.
		_, _ = io.Copy(io.Discard, archive)
	}
}

// appendedTar reads past a tar's end, and returns the archive that was appended to it, if there is one.
func appendedTar(r io.Reader) (io.Reader, error) {
	block := make([]byte, 512)
	for range maxTrailer / len(block) {
		n, err := io.ReadAtLeast(r, block, len(block))
		if isTar(block[:n]) {
			return io.MultiReader(bytes.NewReader(block[:n]), r), nil
		}
		if err != nil {
			// The reader says again whether this was its end or a failure.
			_, err = io.Copy(io.Discard, r)
			return nil, err
		}
	}
	return nil, nil
}

func (w *Walker) readMember(m File, r io.Reader, size int64, layers int) {
	if size > maxHandedOver {
		w.unwrap(m, r, layers)
		return
	}
	buffer := memberBuffers.Get().(*[maxHandedOver]byte)
	n, err := io.ReadFull(r, buffer[:size])
	w.handOver(&w.pending, func() {
		defer memberBuffers.Put(buffer)
		w.unwrap(m, io.MultiReader(bytes.NewReader(buffer[:n]), &stickyReader{err: cmp.Or(err, io.EOF)}), layers)
	})
}

func (w *Walker) readZipStream(f File, r io.Reader, layers int) {
	limit, where := maxPipedZip, "a pipe"
	if layers > 1 {
		limit, where = maxNestedZip, "another archive"
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		w.failArchive(f, err)
	case len(data) > limit:
		w.failArchive(f, fmt.Errorf("a zip in %s is over the limit of %d MiB: save it as a file of its own", where, limit>>20))
	default:
		w.readZip(f, bytes.NewReader(data), int64(len(data)), layers)
	}
}

func (w *Walker) readZip(f File, r io.ReaderAt, size int64, layers int) {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		err = fmt.Errorf("the zip has no index at its end: %w", io.ErrUnexpectedEOF)
	}
	if archive == nil {
		w.failArchive(f, err)
		return
	}
	var members sync.WaitGroup
	defer members.Wait()
	for _, entry := range archive.File {
		m := member(f, entry.Name)
		if w.ctx.Err() != nil || !entry.Mode().IsRegular() || !w.Wanted(m.Input, m.Path) {
			continue
		}
		w.handOver(&members, func() {
			text, err := entry.Open()
			if err != nil {
				w.fail(m, err)
				return
			}
			defer text.Close()
			w.unwrap(m, text, layers)
		})
	}
}

type countingReader struct {
	reader io.Reader
	n      int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.n += int64(n)
	return n, err
}
