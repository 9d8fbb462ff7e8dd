// Command bench generates seeded clusters. It is a development tool, and no part of headroom.
package main

import (
	"fmt"
	"os"
)

func main() {
	if len(os.Args) < 2 || os.Args[1] != "generate" {
		fmt.Fprintln(os.Stderr, "usage: bench generate [FLAG...] FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[2:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}
