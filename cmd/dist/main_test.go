package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folderWith(t *testing.T, name, file, content string, mode fs.FileMode) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), name)
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, file), []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestArchiveDependsOnContentAlone(t *testing.T) {
	for name, extension := range map[string]string{"headroom-1-linux-arm64": ".tar.gz", "headroom-1-windows-amd64": ".zip"} {
		var sums [2]strings.Builder
		for i, mode := range []fs.FileMode{0o700, 0o755} {
			modules := "example.com/m@v1 " + folderWith(t, "m", "LICENSE.txt", "some terms", 0o644) + "\n"
			folder := folderWith(t, name, "headroom", "binary", mode)
			if err := run(folder, strings.NewReader(modules+modules), &sums[i]); err != nil {
				t.Fatal(err)
			}
			archive, _ := os.ReadFile(folder + extension)
			if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name+extension); sums[i].String() != want {
				t.Errorf("checksum line = %q, want %q", &sums[i], want)
			}
			if notices, _ := os.ReadFile(filepath.Join(folder, "THIRD-PARTY-NOTICES.txt")); strings.Count(string(notices), "some terms") != 1 {
				t.Errorf("the notices should have the licence once:\n%s", notices)
			}
		}
		if sums[0].String() != sums[1].String() {
			t.Errorf("two builds differ:\n%s%s", &sums[0], &sums[1])
		}
	}
}

func TestModuleWithoutLicenceIsRefused(t *testing.T) {
	modules := "example.com/m@v1 " + folderWith(t, "m", "license.go", "package m", 0o644)
	if err := run(t.TempDir(), strings.NewReader(modules), io.Discard); err == nil || !strings.Contains(err.Error(), "example.com/m") {
		t.Errorf("error = %v, want one that names the module", err)
	}
}
