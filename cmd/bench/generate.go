package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"headroom/cmd/bench/internal/synthetic"
)

// podsPerNode is that of the largest cluster that Kubernetes supports.
const podsPerNode = 30

// sizeFlags adds the flags that describe a cluster, and returns what reads them once they are parsed.
func sizeFlags(flags *flag.FlagSet) func(synthetic.Shape) synthetic.Spec {
	var spec synthetic.Spec
	flags.IntVar(&spec.Nodes, "nodes", 5000, "how many nodes")
	flags.IntVar(&spec.Pods, "pods", 0, fmt.Sprintf("how many pods (default %d for each node)", podsPerNode))
	flags.Uint64Var(&spec.Seed, "seed", 1, "the same seed gives the same bytes")
	flags.BoolVar(&spec.Controllers, "controllers", false, "save the pods' controllers too, beside nodes, pods and budgets")
	return func(shape synthetic.Shape) synthetic.Spec {
		if spec.Shape = shape; spec.Pods == 0 {
			spec.Pods = podsPerNode * spec.Nodes
		}
		return spec
	}
}

// generate writes one cluster into a folder, and prints the paths of its files.
func generate(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("bench generate", flag.ContinueOnError)
	spec := sizeFlags(flags)
	shape := flags.String("shape", string(synthetic.Typical), fmt.Sprint("one of ", synthetic.Shapes))
	form := flags.String("form", "", fmt.Sprint("one of ", synthetic.Forms, " (default json, or must-gather for the shape logs)"))
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: bench generate [FLAG...] FOLDER")
	}
	if *form == "" {
		*form = string(synthetic.JSON)
		if synthetic.Shape(*shape) == synthetic.Logs {
			*form = string(synthetic.MustGather)
		}
	}
	cluster, err := synthetic.New(spec(synthetic.Shape(*shape)))
	if err != nil {
		return err
	}
	paths, err := cluster.Save(flags.Arg(0), synthetic.Form(*form))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, strings.Join(paths, "\n"))
	return err
}
