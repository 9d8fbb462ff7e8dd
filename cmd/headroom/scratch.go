package main

import (
	"context"
	"os"
	"runtime"
)

// useScratchFolder sends temporary files to a folder that an interrupt removes, as does the returned function.
// A large workbook spills to such files, and its writer cannot be stopped midway.
func useScratchFolder(ctx context.Context) (remove func()) {
	folder, err := os.MkdirTemp("", "headroom-")
	if err != nil {
		return func() {} // A small workbook needs none.
	}
	variable, usual := "TMPDIR", os.TempDir()
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	os.Setenv(variable, folder)
	stop := context.AfterFunc(ctx, func() { os.RemoveAll(folder) })
	return func() {
		stop()
		os.Setenv(variable, usual)
		os.RemoveAll(folder)
	}
}
