// Command bench measures headroom beside its baselines, on seeded clusters. It is a development tool, and no part
// of the product.
//
//	bench [FLAG...]                  print a Markdown table of every target, met or missed
//	bench generate [FLAG...] FOLDER  save one cluster, for profiling
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == "generate":
		stop()
		err = generate(args[1:], os.Stdout)
	case len(args) > 0 && args[0] == launchCommand:
		err = launch(ctx, args[1:])
	default:
		err = benchmark(ctx, args, os.Stdout, os.Stderr)
	}
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
