package analyzer

import (
	"slices"

	"headroom/analyzer/internal/findings"
)

// Severity is how much a finding matters.
type Severity string

// The severities, from least to most.
const (
	// SeverityInfo is worth knowing, and often deliberate.
	SeverityInfo Severity = "info"
	// SeverityWarning makes a failure, a drain or a rollout go worse than it should.
	SeverityWarning Severity = "warning"
	// SeverityCritical does harm now, or is sure to at the next drain or restart.
	SeverityCritical Severity = "critical"
)

var severities = []Severity{findings.Info: SeverityInfo, findings.Warning: SeverityWarning, findings.Critical: SeverityCritical}

// AtLeast reports whether s is as severe as other, or more.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(severities, s) >= slices.Index(severities, other)
}

// Finding is one fault of one object.
type Finding struct {
	// Code is stable; Message and Fix are not.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	// Object is "NAMESPACE/KIND/NAME", or "KIND/NAME" for a kind that has no namespace.
	Object string `json:"object"`
	// Pods is how many pods it concerns.
	Pods    int    `json:"pods"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Priority is one thing worth doing: the findings of one code and severity.
type Priority struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Action   string   `json:"action"`
	// Findings counts them. First is the place of the worst in the audit's findings; the rest follow it.
	Findings int `json:"findings"`
	First    int `json:"first"`
}

// mostPriorities is as many as a reader takes in at a glance.
const mostPriorities = 5

func findingOf(f *findings.Finding) Finding {
	return Finding{
		Code: f.Rule.Code, Severity: severities[f.Severity], Object: f.Object.String(), Pods: f.Pods, Message: f.Message, Fix: f.Fix,
	}
}

// prioritiesOf takes each code once, at its worst.
func prioritiesOf(found []findings.Finding) []Priority {
	priorities := []Priority{}
	for i := range found {
		code, severity := found[i].Rule.Code, severities[found[i].Severity]
		switch at := slices.IndexFunc(priorities, func(p Priority) bool { return p.Code == code }); {
		case at >= 0 && priorities[at].Severity == severity:
			priorities[at].Findings++
		case at < 0 && len(priorities) < mostPriorities:
			priorities = append(priorities, Priority{Code: code, Severity: severity, Action: found[i].Rule.Action, Findings: 1, First: i})
		}
	}
	return priorities
}
