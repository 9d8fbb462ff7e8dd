package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|unlicense|copying|notice|patents)([.-](txt|md|[a-z]{3,}))?$`)

// noticesOf gathers the licence files of each module. A module without one is an error.
func noticesOf(modules io.Reader) ([]byte, error) {
	list, err := io.ReadAll(modules)
	if err != nil {
		return nil, err
	}
	notices := bytes.NewBufferString("headroom includes the following software, under these terms.\n")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(list)))) {
		module, folder, ok := strings.Cut(strings.TrimSpace(line), " ")
		if !ok {
			continue
		}
		paths := noticeFiles(folder)
		if len(paths) == 0 && strings.HasPrefix(module, "go1") {
			// Homebrew keeps Go's licence one folder up.
			paths = noticeFiles(filepath.Dir(folder))
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", module, folder)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(notices, "\n===== %s: %s =====\n\n%s\n", module, filepath.Base(path), bytes.TrimSpace(text))
		}
	}
	return notices.Bytes(), nil
}

func noticeFiles(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && noticeName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
