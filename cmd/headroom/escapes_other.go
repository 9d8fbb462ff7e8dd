//go:build !windows

package main

import "io"

// acceptsEscapes reports whether a terminal understands ANSI escape codes.
func acceptsEscapes(io.Writer) bool { return true }
