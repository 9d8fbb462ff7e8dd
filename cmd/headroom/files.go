package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// outputFile is a file to be written, and what writes its content.
type outputFile struct {
	path  string
	write func(io.Writer) error
	// private keeps a new file from other users.
	private bool
}

// writeFiles writes each file beside its place, and moves them there only once all are whole.
func writeFiles(ctx context.Context, files ...outputFile) error {
	targets, drafts := make([]string, len(files)), make([]string, len(files))
	for i, file := range files {
		targets[i] = resolveLinks(file.path)
		drafts[i] = filepath.Join(filepath.Dir(targets[i]), ".headroom-"+rand.Text()+".tmp")
	}
	removeDrafts := func() {
		for _, draft := range drafts {
			os.Remove(draft)
		}
	}
	defer removeDrafts()
	// An interrupted program may exit before a slow writer returns.
	defer context.AfterFunc(ctx, removeDrafts)()

	for i, file := range files {
		if err := writeDraft(ctx, drafts[i], file); err != nil {
			return writeError(file.path, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, file := range files {
		if err := os.Rename(drafts[i], targets[i]); err != nil {
			return writeError(file.path, err)
		}
	}
	return nil
}

func writeDraft(ctx context.Context, path string, file outputFile) error {
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(file.path); file.private {
		mode = 0o600
	} else if err == nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer draft.Close()
	buffered := bufio.NewWriterSize(interruptible{ctx, draft}, 64<<10)
	if err := file.write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return draft.Close()
}

// writeError names the user's file in place of the draft.
func writeError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// checkWritable finds the usual reasons why a file cannot be written.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file; choose another name", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	return nil
}

// checkNotOverwritten refuses an output that would replace the input, or a dump inside it.
func checkNotOverwritten(input string, outputs []string) error {
	for _, output := range outputs {
		if sameFile(input, output) || (isInside(output, input) && mayBeDump(output)) {
			return fmt.Errorf("cannot write %s: it is part of the input; choose another name", output)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func isInside(path, folder string) bool {
	path, err := filepath.Abs(resolveLinks(path))
	for err == nil && path != filepath.Dir(path) {
		if path = filepath.Dir(path); sameFile(path, folder) {
			return true
		}
	}
	return false
}

// mayBeDump reports whether a file exists, has a name that dumps have, and is not an earlier report.
func mayBeDump(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".markdown", ".csv", ".xlsx", ".html", ".htm":
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(4096)
	return len(head) > 0 && !bytes.Contains(head, []byte("headroom/v1"))
}

// resolveLinks follows symbolic links, so that writing through one replaces its target and keeps the link.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// interruptible is a writer that fails once its context is done.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}
