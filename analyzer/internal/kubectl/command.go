// Package kubectl turns a runbook's steps into operations on the control plane, and words their results as kubectl does.
// Parse needs no cluster, so every line can be checked before any runs. Nothing is ever executed.
package kubectl

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"headroom/loader"
)

// Command is a step that is understood.
type Command struct {
	// Context is the cluster that it names, if any. Switches is set where it makes that the one for later steps.
	Context  string
	Switches bool
	// act is nil for a step that only reads.
	act action
	// needsServer is false for a step that works while the control plane is down.
	needsServer bool
}

// ReadOnly reports whether the step changes nothing.
func (c Command) ReadOnly() bool { return c.act == nil }

// action carries a command out. Its error is the last thing that the command prints.
type action func(*run) error

// verb reads a command's flags and arguments. A refusal is what kubectl would answer;
// any other error means that the line is not understood. With no action, the line only reads.
type verb func(*invocation) (action, error)

var clientVerbs = map[string]verb{
	"cordon": cordon, "uncordon": uncordon, "drain": drain, "taint": taint,
	"label": label, "annotate": annotate, "delete": deleteObjects,
	"apply": submit, "create": submit, "replace": submit, "run": runPod, "scale": scale, "patch": patch,
	"set resources": setResources, "set image": setImage, "set env": setEnv,
	"rollout restart": rolloutRestart, "rollout pause": rolloutPause, "rollout resume": rolloutResume, "rollout undo": rolloutUndo,
	"create namespace": createNamespace, "create ns": createNamespace,
	"create deployment": createDeployment, "create deploy": createDeployment, "create job": createJob,
	"create poddisruptionbudget": createBudget, "create pdb": createBudget,
	"create priorityclass": createPriorityClass, "create pc": createPriorityClass,
	"create quota": createQuota, "create resourcequota": createQuota,
	"create configmap": createConfigMap, "create cm": createConfigMap,
	"create secret generic": createSecret, "create secret tls": createSecret, "create secret docker-registry": createSecret,
	"create serviceaccount": createUnkept("serviceaccount"), "create sa": createUnkept("serviceaccount"),
	"new-project": newProject, "project": useProject, "config set-context": setContext, "config use-context": useContext,
}

var ownVerbs = map[string]verb{"add-node": addNode, "fail-node": failNode}

var (
	readingVerbs = []string{
		"get", "describe", "wait", "logs", "top", "events", "explain", "diff", "version", "cluster-info", "api-resources", "api-versions",
		"rollout status", "rollout history", "auth can-i", "auth whoami", "config view", "config current-context", "config get-contexts",
		"whoami", "status", "projects", "node-logs", "help",
	}
	// verbGroups take a second word.
	verbGroups       = []string{"rollout", "set", "create", "create secret", "config", "auth", "apply"}
	harmlessPrograms = []string{"sleep", "echo", "printf", "date", "true", ":", "set", "read", "clear"}
)

// Parse checks a step. Its error says why the step is not understood; one that kubectl would refuse parses, and fails when run.
func Parse(step loader.Step) (Command, error) {
	if !step.Recreates && onlyReads(step.Words) {
		return Command{}, nil
	}
	if step.Unreadable != "" {
		return Command{}, errors.New(step.Unreadable)
	}
	if len(step.Words) == 0 {
		return Command{}, errors.New("it names no command")
	}
	program := step.Words[0]
	name, words := splitVerb(step.Words)
	verbs := clientVerbs
	if program == "headroom" {
		verbs = ownVerbs
	} else if !isClient(program) {
		return Command{}, fmt.Errorf("%.64q is not kubectl, oc or headroom, and headroom runs no program", program)
	}
	parse := verbs[name]
	if parse == nil {
		return Command{}, fmt.Errorf("%.64q is not among the commands that can be rehearsed", strings.TrimSpace(program+" "+name))
	}
	in := newInvocation(name, words, step.Manifests)
	in.recreates = step.Recreates
	in.administrative = slices.Contains(step.Words[:min(len(step.Words), 2)], "adm")
	act, err := parse(in)
	if refusal, refused := errors.AsType[refusalError](err); refused {
		return Command{act: func(*run) error { return refusal }}, nil
	} else if err != nil || act == nil {
		return Command{}, err
	}
	local := name == "fail-node" || strings.HasPrefix(name, "config ")
	return Command{Context: in.target(), Switches: name == "config use-context", needsServer: !local, act: func(r *run) error {
		if in.namespace != "" {
			r.namespace, r.namespaceGiven = in.namespace, true
		}
		return act(r)
	}}, nil
}

func isClient(program string) bool { return program == "kubectl" || program == "oc" || program == "k" }

// onlyReads also holds for the known start of a line whose end needs a shell.
func onlyReads(words []string) bool {
	if len(words) == 0 {
		return false
	}
	if words[0] == "watch" {
		at := slices.IndexFunc(words, isClient)
		return at > 0 && !strings.ContainsAny(strings.Join(words, ""), ";&|`$") && onlyReads(words[at:])
	}
	if !isClient(words[0]) {
		return slices.Contains(harmlessPrograms, words[0])
	}
	name, rest := splitVerb(words)
	dryRun := false
	for _, word := range rest {
		if word == "--" {
			break
		}
		if flag, value, _ := strings.Cut(word, "="); flag == "--dry-run" {
			on, err := strconv.ParseBool(value)
			dryRun = value != "none" && (on || err != nil)
		}
	}
	return dryRun || slices.Contains(readingVerbs, name)
}

// splitVerb returns a command's name, such as "rollout restart", and its other words. As in kubectl,
// flags may come first, and one written without "=" is then taken to have the next word as its value.
func splitVerb(words []string) (name string, rest []string) {
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch {
		case word == "--" || name != "" && !slices.Contains(verbGroups, name):
			return name, append(rest, words[i:]...)
		case strings.HasPrefix(word, "-"):
			rest = append(rest, word)
			if takesNextWord(word) && i+1 < len(words) {
				i++
				rest = append(rest, words[i])
			}
		case name == "" && word == "adm" && words[0] == "oc":
		default:
			name = strings.TrimSpace(name + " " + word)
		}
	}
	return name, rest
}

func takesNextWord(flag string) bool {
	name := strings.TrimLeft(flag, "-")
	long := strings.HasPrefix(flag, "--")
	return !strings.Contains(flag, "=") && (long || len(name) == 1 || name == "Rf") && !slices.Contains(switchesBeforeVerb, name)
}

// switchesBeforeVerb are the flags without a value that can stand before a command's last word.
var switchesBeforeVerb = slices.Concat(connectionSwitches, []string{
	"dry-run", "R", "recursive", "record", "save-config", "validate", "server-side", "force-conflicts", "overwrite", "wait", "force", "prune", "all", "edit",
})
