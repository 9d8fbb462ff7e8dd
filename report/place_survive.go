package report

import (
	"slices"

	"headroom/analyzer"
	"headroom/internal/english"
	"headroom/report/internal/render"
)

// survivalClause follows a placement's outcome, where --survive was given.
func survivalClause(result *analyzer.PlaceResult) string {
	survival, placed := result.Survival, 0
	for i := range result.Workloads {
		placed += result.Workloads[i].Placed
	}
	if survival == nil || placed == 0 {
		return ""
	}
	if len(survival.Losses) > 0 {
		names := make([]string, len(survival.Losses))
		for i, loss := range survival.Losses {
			names[i] = loss.Name
		}
		return ", but " + english.Agreeing(placed, "it does not survive", "not all survive") + " the loss of " + someOfAll(names, survival.Tried, survival.By)
	}
	clause := ", and " + english.Agreeing(placed, "it survives", "they survive") + " the loss of any one " + survival.By
	if survival.Reduced > 0 {
		clause += ", though some then wait for it to return"
	}
	return clause
}

func lossTable(survival *analyzer.Survival) render.Table {
	type row = analyzer.Loss
	rows := slices.Clone(survival.Losses)
	slices.SortStableFunc(rows, func(a, b row) int { return b.Pods - a.Pods })
	return tableOf("losses", "Losses that they do not survive", rows,
		textColumn("name", english.Capitalized(survival.By), func(l *row) string { return l.Name }),
		countColumn("pods", "Pods stranded", func(l *row) int { return l.Pods }),
		proseColumn("workloads", "Of", func(l *row) string { return english.SomeOf(l.Workloads, namedInSentence) }),
		proseColumn("message", "Why", func(l *row) string { return l.Message }),
	)
}
