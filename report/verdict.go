package report

import (
	"slices"

	"headroom/analyzer"
	"headroom/internal/english"
	"headroom/report/internal/render"
)

// doubtClauses finish "Safe as far as this snapshot shows: …", by the code of the warning behind the doubt.
var doubtClauses = map[string]string{
	"missing-pods":        "pods are missing from it",
	"missing-budgets":     "it holds no disruption budgets for some of these pods",
	"missing-volumes":     "it lacks volumes that these pods use",
	"missing-classes":     "it lacks classes that these pods name",
	"missing-namespaces":  "it lacks namespaces whose settings matter here",
	"missing-jobs":        "it lacks the Jobs of some of these pods",
	"missing-pod-specs":   "it has only a summary of some pods",
	"dynamic-resources":   "it cannot show where claimed devices are free",
	"other-scheduler":     "another scheduler places some of these pods",
	"gang-scheduling":     "some of these pods are scheduled as a group",
	"scheduling-gates":    "some of these pods wait at a scheduling gate",
	"eviction-responder":  "another program answers for some evictions",
	"unknown-owner":       "it cannot show what an unknown operator will do",
	"unknown-readiness":   "it cannot show that the new pods would become ready",
	"unknown-volume-zone": "it cannot show which nodes some volumes can reach",
	"volume-replicas":     "it cannot show that the volumes have replicas elsewhere",
	"unknown-etcd":        "it does not show where etcd runs",
	"tight":               "it cannot show in which order pods will move, and room is tight",
	"shared-volume":       "it cannot show that pods on different nodes can share a volume",
	"missing-objects":     "it lacks objects that the steps name",
	"unknown-effect":      "it cannot show all that some steps do",
	"unknown-kinds":       "some steps change objects that are not modelled",
	"failed-steps":        "a step before the question fails",
	"harmful-steps":       "the steps before the question leave pods Pending or lost",
	"skipped-steps":       "some steps were skipped",
}

// judgedDocument starts the report of a result that has a verdict. The outcome is a clause that says what happens,
// such as "all 3 replicas fit".
func judgedDocument(title string, judgement analyzer.Judgement, outcome string) *render.Document {
	doc := &render.Document{Title: title, Headline: verdictHeadline(judgement, outcome), Tone: verdictTone(judgement.Verdict)}
	if !judgement.Verified && doc.Tone == render.Good {
		doc.Tone = render.Caution
	}
	return doc
}

// verdictHeadline says both what happens and whether the snapshot can show it.
func verdictHeadline(judgement analyzer.Judgement, outcome string) string {
	verdict := english.Capitalized(string(judgement.Verdict))
	switch {
	case judgement.Verified:
		return verdict + ": " + outcome + "."
	case judgement.Verdict == analyzer.VerdictSafe || judgement.Verdict == analyzer.VerdictReduced:
		return verdict + " as far as this snapshot shows: " + doubts(judgement) + ". If nothing more is amiss, " + outcome + "."
	case judgement.Verdict == analyzer.VerdictDegraded:
		verdict += " or worse"
	}
	return verdict + ": " + outcome + ". The snapshot cannot show it all: " + doubts(judgement) + "."
}

func doubts(judgement analyzer.Judgement) string {
	var clauses []string
	for _, code := range judgement.UnverifiedBecause {
		clause, known := doubtClauses[code]
		if !known {
			clause = "the warning " + code + " applies"
		}
		if !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	if len(clauses) == 2 {
		return clauses[0] + ", and " + clauses[1]
	}
	return english.List(clauses)
}

func verdictTone(verdict analyzer.Verdict) render.Tone {
	switch verdict {
	case analyzer.VerdictSafe:
		return render.Good
	case analyzer.VerdictReduced:
		return render.Caution
	}
	return render.Bad
}

// verdictCell is a verdict in a table of scenarios or steps.
func verdictCell(verdict analyzer.Verdict) render.Cell {
	return render.String(string(verdict)).Toned(verdictTone(verdict))
}
