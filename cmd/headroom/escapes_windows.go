package main

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// acceptsEscapes asks a Windows console to understand ANSI escape codes, and reports whether it does.
func acceptsEscapes(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
