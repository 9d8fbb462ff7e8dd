package loader

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	errRunsCommand = errors.New("it uses another command's output, which only a shell can know; write the value out")
	errCompound    = errors.New("it is a loop, condition, function or other shell construct; write its commands out, one to a line")
)

// statement adds the steps of one shell statement.
func (r *runbook) statement(ctx context.Context, statement *syntax.Stmt) {
	if ctx.Err() != nil {
		return
	}
	if timed, ok := statement.Cmd.(*syntax.TimeClause); ok && timed.Stmt != nil && !statement.Background {
		statement = timed.Stmt
	}
	if pair, ok := statement.Cmd.(*syntax.BinaryCmd); ok && !statement.Background {
		switch {
		case pair.Op == syntax.AndStmt:
			first := len(r.steps)
			r.statement(ctx, pair.X)
			second := len(r.steps)
			r.statement(ctx, pair.Y)
			if first < second && second < len(r.steps) && passesFailureOn(pair.X) {
				r.steps[second].NeedsPrevious = true
			}
			return
		case pair.Op == syntax.OrStmt && onlyReportsFailure(pair.Y):
			r.statement(ctx, pair.X)
			return
		}
	}
	stages := pipelineStages(statement)
	if r.keepWrittenFile(stages) {
		return
	}
	step := Step{Source: r.name, Line: r.linesBefore + int(statement.Pos().Line()), Text: r.text(stages)}
	err := r.readPipeline(ctx, &step, stages)
	if err == nil && statement.Background {
		err = errors.New("it runs in the background, so the order of the steps is unknown; remove the &")
	}
	if err != nil {
		step.Manifests, step.Unreadable = nil, err.Error()
	}
	r.forgetOverwrittenFiles(statement)
	r.steps = append(r.steps, step)
}

// passesFailureOn reports whether a statement fails when its last step does. A pipeline has the status of its last command.
func passesFailureOn(statement *syntax.Stmt) bool {
	pair, ok := statement.Cmd.(*syntax.BinaryCmd)
	switch {
	case !ok:
		return !statement.Negated
	case pair.Op == syntax.AndStmt:
		return passesFailureOn(pair.Y)
	case pair.Op == syntax.OrStmt:
		return false
	}
	words, _ := commandWords(pair.Y)
	return len(words) > 0 && isClient(words[0].text)
}

// onlyReportsFailure recognises the right side of "|| true" and its like.
func onlyReportsFailure(statement *syntax.Stmt) bool {
	words, err := commandWords(statement)
	return err == nil && slices.Contains([]string{"true", ":", "echo", "exit"}, words[0].text)
}

func pipelineStages(statement *syntax.Stmt) []*syntax.Stmt {
	if pair, ok := statement.Cmd.(*syntax.BinaryCmd); ok && (pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll) {
		return append(pipelineStages(pair.X), pipelineStages(pair.Y)...)
	}
	return []*syntax.Stmt{statement}
}

func (r *runbook) readPipeline(ctx context.Context, step *Step, stages []*syntax.Stmt) error {
	if slices.ContainsFunc(stages, substitutesCommand) {
		return errRunsCommand
	}
	var feeder *syntax.Stmt
	if len(stages) > 1 && feedsClient(stages[0], stages[1]) {
		feeder, stages = stages[0], stages[1:]
	}
	if step.Recreates = len(stages) == 2 && recreatesPatched(stages[0], stages[1]); step.Recreates {
		stages = stages[:1]
	}
	if step.Piped = len(stages) > 1; slices.ContainsFunc(stages[1:], mayChangeCluster) {
		return errors.New("it pipes into a command that changes the cluster; save that input to a file, or write the commands out")
	}
	words, err := commandWords(stages[0])
	for _, word := range words {
		step.Words = append(step.Words, word.text)
	}
	if err != nil || !isClient(words[0].text) {
		return err
	}
	return r.readArguments(ctx, step, words, func() (string, error) {
		if feeder != nil {
			return r.output(feeder)
		}
		return r.input(stages[0])
	})
}

func feedsClient(first, second *syntax.Stmt) bool {
	from, _ := commandWords(first)
	to, _ := commandWords(second)
	return len(from) > 0 && len(to) > 0 && (from[0].text == "cat" || from[0].text == "echo") && isClient(to[0].text)
}

// recreatesPatched recognises the way to change what is fixed in a pod: patch a copy, and replace the pod with that.
func recreatesPatched(first, second *syntax.Stmt) bool {
	from, to := clientArguments(first), clientArguments(second)
	slices.Sort(to)
	return kubectlVerb(append([]string{""}, from...)) == "patch" && slices.Contains(from, "--dry-run=client") &&
		wholeOutput.MatchString(strings.Join(from, " ")) && slices.Equal(to, []string{"-", "--force", "-f", "replace"})
}

var wholeOutput = regexp.MustCompile(`(^| )(-o|--output)[ =]?(json|yaml)( |$)`)

// clientArguments is nil for any but a readable command of kubectl's.
func clientArguments(statement *syntax.Stmt) []string {
	words, err := commandWords(statement)
	if err != nil || !isClient(words[0].text) {
		return nil
	}
	var arguments []string
	for _, word := range words[1:] {
		arguments = append(arguments, word.text)
	}
	return arguments
}

func isClient(program string) bool { return program == "kubectl" || program == "oc" || program == "k" }

var changingCommand = regexp.MustCompile(`^(?:sudo )?(?:\S*/)?(?:ba|z)?sh\b|\b(?:kubectl|oc|k)\b.* ` +
	`(?:annotate|apply|cordon|create|delete|drain|label|patch|replace|restart|run|scale|set|taint|uncordon|undo)\b`)

// mayChangeCluster looks at a later stage of a pipeline. "get | xargs kubectl delete" must not pass for read-only.
func mayChangeCluster(stage *syntax.Stmt) bool {
	var literals []string
	syntax.Walk(stage, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			literals = append(literals, node.Value)
		case *syntax.SglQuoted:
			literals = append(literals, node.Value)
		}
		return true
	})
	text := strings.Join(literals, " ")
	return changingCommand.MatchString(text) && (!strings.Contains(text, "--dry-run") || strings.Contains(text, "--dry-run=none"))
}

func substitutesCommand(statement *syntax.Stmt) bool {
	found := false
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	return found
}

// shellWord is a word without its quotes. In typed, unquoted backslashes stay, as a Windows path needs.
type shellWord struct{ text, typed string }

// commandWords returns a simple command's words: at least one, or those before the first unknown one and an error.
func commandWords(statement *syntax.Stmt) ([]shellWord, error) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	_, declares := statement.Cmd.(*syntax.DeclClause)
	switch {
	case declares || isCall && len(call.Assigns) > 0:
		return nil, errors.New("it sets a variable, which only a shell can follow; write the values out")
	case !isCall:
		return nil, errCompound
	case substitutesCommand(statement):
		return nil, errRunsCommand
	}
	var words []shellWord
	for _, argument := range call.Args {
		word, err := unquoteWord(argument)
		if err != nil {
			return withoutSudo(words), err
		}
		words = append(words, word)
	}
	if words = withoutSudo(words); len(words) == 0 {
		return nil, errors.New("it names no command")
	}
	for _, redirect := range statement.Redirs {
		if target := redirect.Word.Lit(); redirect.Op == syntax.RdrOut && strings.HasPrefix(target, "-") {
			return words, fmt.Errorf("the > before %s would make it a file name; remove the >", target)
		}
	}
	return words, nil
}

// withoutSudo also reduces a client's path, such as /usr/bin/kubectl or kubectl.exe, to its name.
func withoutSudo(words []shellWord) []shellWord {
	if len(words) > 0 && words[0].text == "sudo" {
		for words = words[1:]; len(words) > 0 && strings.HasPrefix(words[0].text, "-"); words = words[1:] {
			if len(words) > 1 && slices.Contains([]string{"-u", "--user", "-g", "--group"}, words[0].text) {
				words = words[1:]
			}
		}
	}
	if len(words) > 0 {
		if name := strings.TrimSuffix(path.Base(strings.ReplaceAll(words[0].typed, `\`, "/")), ".exe"); isClient(name) {
			words[0].text = name
		}
	}
	return words
}

var (
	bareEscape     = regexp.MustCompile(`\\\n|\\(.)`)
	quotedEscape   = regexp.MustCompile("\\\\\n|\\\\([\"$`\\\\])")
	documentEscape = regexp.MustCompile("\\\\\n|\\\\([$`\\\\])")
	leadingTabs    = regexp.MustCompile(`(?m)^\t+`)
	errVariable    = errors.New("it uses a variable or other expansion, which only a shell can know; write the value out")
)

func unquoteWord(word *syntax.Word) (shellWord, error) {
	var text, typed strings.Builder
	for _, part := range word.Parts {
		var value string
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, "‘’“”–—") {
				return shellWord{}, fmt.Errorf("%s has a typographic quote or dash; type a plain one", part.Value)
			}
			text.WriteString(bareEscape.ReplaceAllString(part.Value, "$1"))
			typed.WriteString(part.Value)
			continue
		case *syntax.SglQuoted:
			if value = part.Value; part.Dollar && strings.Contains(value, `\`) {
				return shellWord{}, errVariable
			}
		case *syntax.DblQuoted:
			raw, err := joinLiterals(part.Parts)
			if err != nil {
				return shellWord{}, err
			}
			value = quotedEscape.ReplaceAllString(raw, "$1")
		default:
			return shellWord{}, errVariable
		}
		text.WriteString(value)
		typed.WriteString(value)
	}
	if expandsBraces(*word) {
		return shellWord{}, fmt.Errorf("a shell would expand the braces in %s; write the words out, or quote it", text.String())
	}
	return shellWord{text.String(), typed.String()}, nil
}

// expandsBraces takes a copy, because SplitBraces replaces the word's parts.
func expandsBraces(word syntax.Word) bool {
	return syntax.SplitBraces(&word) && slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		_, ok := part.(*syntax.BraceExp)
		return ok
	})
}

func joinLiterals(parts []syntax.WordPart) (string, error) {
	var text strings.Builder
	for _, part := range parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			return "", errVariable
		}
		text.WriteString(literal.Value)
	}
	return text.String(), nil
}

func hereDocument(redirect *syntax.Redirect) (string, error) {
	if redirect.Hdoc == nil {
		return "", nil
	}
	text, err := joinLiterals(redirect.Hdoc.Parts)
	if err != nil {
		return "", errors.New("its here-document uses a variable or command; write the value out, or quote the marker, as in <<'EOF'")
	}
	if marker := redirect.Word.Lit(); marker != "" && !strings.Contains(marker, `\`) {
		text = documentEscape.ReplaceAllString(text, "$1")
	}
	if redirect.Op == syntax.DashHdoc {
		text = leadingTabs.ReplaceAllString(text, "")
	}
	return text, nil
}

var lineContinuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)

// text gives a pipeline as it was typed; a construct of several lines gives its first.
func (r *runbook) text(stages []*syntax.Stmt) string {
	var texts []string
	for _, stage := range stages {
		start, end := stage.Pos().Offset(), stage.Pos().Offset()
		if stage.Cmd != nil {
			end = stage.Cmd.End().Offset()
		}
		for _, redirect := range stage.Redirs {
			end = max(end, redirect.Word.End().Offset())
		}
		end = min(end, uint(len(r.script)))
		text := strings.TrimSpace(lineContinuation.ReplaceAllString(r.script[min(start, end):end], " "))
		if first, _, cut := strings.Cut(text, "\n"); cut {
			text = first + " …"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " | ")
}
