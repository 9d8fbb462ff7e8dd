package main

import (
	"context"
	"fmt"

	"headroom/loader"
)

// stepSource is one --run or one --runbook.
type stepSource struct {
	isRunbook bool
	value     string
}

// addStepFlags keeps --run and --runbook in one list, because their order on the command line is the order of the steps.
func (r *request) addStepFlags() {
	add := func(isRunbook bool) func(string) error {
		return func(value string) error {
			r.stepSources = append(r.stepSources, stepSource{isRunbook, value})
			return nil
		}
	}
	flags := r.cmd.Flags()
	flags.Func("run", "apply this kubectl `COMMAND` to the snapshot, without executing it (repeatable)", add(false))
	flags.Func("runbook", "apply the kubectl commands in a `FILE`, or - for standard input (repeatable)", add(true))
	flags.BoolVar(&r.options.SkipUnknown, "skip-unknown", false, "skip steps that are not understood, and leave the answer unverified")
}

// readSteps fills in the options' steps. A source with none is an error: the answer would pass for one about the change.
func (r *request) readSteps(ctx context.Context) error {
	runs := 0
	for _, source := range r.stepSources {
		var steps []loader.Step
		var err error
		name := source.value
		if !source.isRunbook {
			runs++
			name = fmt.Sprintf("--run #%d", runs)
			steps, err = loader.ParseRunbook(ctx, name, source.value)
		} else if err = r.claim("--runbook", []string{source.value}); err == nil {
			steps, err = loader.ReadRunbook(ctx, source.value, loader.Options{Stdin: r.app.in})
		}
		if err != nil {
			return err
		}
		if len(steps) == 0 {
			return fmt.Errorf("no command was found in %q: give kubectl commands, one to a line", name)
		}
		r.options.Steps = append(r.options.Steps, steps...)
	}
	return nil
}
