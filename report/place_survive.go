package report

import (
	"headroom/analyzer"
	"headroom/internal/english"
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
	if len(survival.Unsurvived) > 0 {
		names := make([]string, len(survival.Unsurvived))
		for i, loss := range survival.Unsurvived {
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
