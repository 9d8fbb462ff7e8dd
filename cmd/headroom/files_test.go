package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func TestFilesAreWrittenWholeOrNotAtAll(t *testing.T) {
	tests := map[string]struct {
		finish func(interrupt func()) error
		want   error
	}{
		"the disk fills":  {func(func()) error { return &os.PathError{Op: "write", Path: "draft", Err: syscall.ENOSPC} }, syscall.ENOSPC},
		"the user aborts": {func(interrupt func()) error { interrupt(); return nil }, context.Canceled},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			first, second := filepath.Join(folder, "first.md"), filepath.Join(folder, "second.md")
			if err := os.WriteFile(first, []byte("old"), 0o644); err != nil {
				t.Fatal(err)
			}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			err := writeFiles(ctx, outputFile{path: first, write: writing("new")}, outputFile{path: second, write: func(w io.Writer) error {
				if err := writing(strings.Repeat("half", 1<<16))(w); err != nil {
					return err
				}
				return test.finish(interrupt)
			}})
			if !errors.Is(err, test.want) || strings.Contains(err.Error(), "draft") {
				t.Errorf("error = %v, want %v", err, test.want)
			}
			if left, _ := os.ReadDir(folder); len(left) != 1 {
				t.Errorf("the folder holds %v, want only the old file", left)
			}
			if text, _ := os.ReadFile(first); string(text) != "old" {
				t.Errorf("the old file now holds %q", text)
			}
		})
	}
}

func TestReplacingAFileKeepsItsLinkAndMode(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target.md"), filepath.Join(folder, "link.md")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skip(err)
	}
	if err := writeFiles(t.Context(), outputFile{path: link, write: writing("new")}); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); string(text) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target holds %q with mode %v", text, info.Mode())
	}
}
