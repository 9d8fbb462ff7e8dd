// Package source turns paths, standard input, archives, compression and text encodings into named streams of UTF-8.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
)

// File is one stream of text, or the failure to read one.
type File struct {
	// Input is the index of the argument that it was found under.
	Input int
	// Name is what errors call it.
	Name string
	// Path has slashes, starts with the argument's base name, and goes on inside archives.
	Path string
	// Direct is true where the user named this very stream.
	Direct bool
	// Archive is true where Err is the failure of an archive as a whole.
	Archive bool
	// Head is the start of Text, until Text is read.
	Head []byte
	Text io.Reader
	Err  error
}

// Walker finds the streams under some arguments.
type Walker struct {
	Stdin     io.Reader
	StdinName string
	// Wanted says whether to open what is at a Path inside a folder or an archive.
	Wanted func(input int, path string) bool
	// Visit is called from several goroutines, in no order.
	Visit    func(File)
	Progress func(done, total int64)

	ctx     context.Context
	workers chan struct{}
	pending sync.WaitGroup
	done    atomic.Int64
	total   int64
}

// StdinPath is the argument that stands for standard input.
const StdinPath = "-"

// diskFile is a file that is yet to be opened.
type diskFile struct {
	File
	size int64
}

// Walk visits every stream. It fails only where an argument cannot be found, or ctx ends.
func (w *Walker) Walk(ctx context.Context, args []string) error {
	w.ctx, w.workers = ctx, make(chan struct{}, runtime.GOMAXPROCS(0))
	files, err := w.list(args)
	if err != nil {
		return err
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		var openers sync.WaitGroup
		var next atomic.Int64
		for range min(len(files), cap(w.workers)) {
			openers.Go(func() {
				for i := next.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = next.Add(1) - 1 {
					w.open(files[i], args[files[i].Input] == StdinPath)
				}
			})
		}
		openers.Wait()
		w.pending.Wait()
	}()
	// A read from a terminal or a pipe cannot be interrupted, so it is left behind.
	select {
	case <-finished:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (w *Walker) list(args []string) ([]diskFile, error) {
	var files []diskFile
	sizeKnown, readsStdin := true, false
	for input, arg := range args {
		if arg == StdinPath {
			if w.Stdin == nil || readsStdin {
				return nil, errors.New("standard input can be read only once: save it to a file")
			}
			files = append(files, diskFile{File: File{Input: input, Name: w.StdinName, Path: arg, Direct: true}})
			sizeKnown, readsStdin = false, true
			continue
		}
		info, err := os.Stat(arg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, bare(err))
		}
		top := File{Input: input, Name: arg, Path: BaseName(arg), Direct: true}
		if info.IsDir() {
			files = w.listFolder(files, top, &[]fs.FileInfo{info})
			continue
		}
		sizeKnown = sizeKnown && info.Mode().IsRegular()
		files = append(files, diskFile{top, info.Size()})
	}
	for i := 0; sizeKnown && i < len(files); i++ {
		w.total += files[i].size
	}
	return files, nil
}

// BaseName returns the last element of a path, even where that is written "." or "..".
func BaseName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return filepath.Base(path)
}

// listFolder follows each link to a folder once, so that a loop ends.
func (w *Walker) listFolder(files []diskFile, folder File, followed *[]fs.FileInfo) []diskFile {
	entries, err := os.ReadDir(folder.Name)
	if err != nil {
		folder.Err, folder.Archive = bare(err), true
		return append(files, diskFile{File: folder})
	}
	for _, entry := range entries {
		if w.ctx.Err() != nil {
			break
		}
		child := File{Input: folder.Input, Name: filepath.Join(folder.Name, entry.Name()), Path: folder.Path + "/" + entry.Name()}
		if entry.IsDir() {
			files = w.listFolder(files, child, followed)
			continue
		}
		if entry.Type().IsRegular() && !w.Wanted(child.Input, child.Path) {
			continue
		}
		switch info, err := os.Stat(child.Name); {
		case err != nil:
			if child.Err = bare(err); w.Wanted(child.Input, child.Path) {
				files = append(files, diskFile{File: child})
			}
		case info.IsDir() && isFirstVisit(followed, info):
			files = w.listFolder(files, child, followed)
		case info.Mode().IsRegular() && (entry.Type().IsRegular() || w.Wanted(child.Input, child.Path)):
			files = append(files, diskFile{child, info.Size()})
		}
	}
	return files
}

func isFirstVisit(followed *[]fs.FileInfo, folder fs.FileInfo) bool {
	for _, earlier := range *followed {
		if os.SameFile(earlier, folder) {
			return false
		}
	}
	*followed = append(*followed, folder)
	return true
}

func (w *Walker) open(f diskFile, isStdin bool) {
	switch {
	case f.Err != nil:
		w.Visit(f.File)
	case isStdin:
		w.unwrap(f.File, &meter{w, w.Stdin}, 0)
	default:
		file, err := os.Open(f.Name)
		if err != nil {
			w.fail(f.File, bare(err))
			return
		}
		defer file.Close()
		if f.size > 0 && startsAsZip(file) {
			w.readZip(f.File, meterAt{w, file}, f.size, 1)
			return
		}
		w.unwrap(f.File, &meter{w, file}, 0)
	}
}

func (w *Walker) fail(f File, err error) {
	f.Err = err
	w.Visit(f)
}

// bare drops the operation and the path from an error of the file system.
func bare(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func (w *Walker) count(n int) {
	if w.Progress == nil || n == 0 {
		return
	}
	done := w.done.Add(int64(n))
	if w.total > 0 {
		done = min(done, w.total)
	}
	w.Progress(done, w.total)
}

// meter counts the bytes that are read of an argument, and stops when the walk does.
type meter struct {
	walker *Walker
	reader io.Reader
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.walker.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.reader.Read(p)
	m.walker.count(n)
	return n, bare(err)
}

type meterAt struct {
	walker *Walker
	reader io.ReaderAt
}

func (m meterAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.walker.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.reader.ReadAt(p, offset)
	m.walker.count(n)
	return n, bare(err)
}
