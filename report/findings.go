package report

import (
	"headroom/analyzer"
	"headroom/internal/english"
	"headroom/report/internal/render"
)

var severityTones = map[analyzer.Severity]render.Tone{analyzer.SeverityCritical: render.Bad, analyzer.SeverityWarning: render.Caution}

// prioritySection gives each priority with its worst finding as the example.
func prioritySection(result *analyzer.AuditResult) render.Section {
	section := render.Section{Title: "Most worth doing", Ordered: true, Summary: true}
	if len(result.Priorities) == 0 && result.Snapshot.Partial {
		section.Text = []string{"Take a full snapshot, with the command in the warnings below: this one may hide faults."}
	}
	for _, priority := range result.Priorities {
		worst := &result.Findings[priority.First]
		lead := priority.Action + " (" + string(priority.Severity)
		if priority.Findings > 1 {
			lead += ", " + english.Plural(priority.Findings, "finding")
		}
		section.ItemHeadings = append(section.ItemHeadings, lead+").")
		section.List = append(section.List, worst.Object+": "+worst.Message)
	}
	return section
}

func findingSection(findings []analyzer.Finding) render.Section {
	type row = analyzer.Finding
	table := tableOf("findings", "Findings", findings,
		cellColumn("severity", "Severity", render.Text, func(f *row) render.Cell {
			return render.String(string(f.Severity)).Toned(severityTones[f.Severity])
		}),
		textColumn("code", "Code", func(f *row) string { return f.Code }),
		textColumn("object", "Object", func(f *row) string { return f.Object }),
		countColumn("pods", "Pods", func(f *row) int { return f.Pods }).wide(),
		proseColumn("message", "Evidence", func(f *row) string { return f.Message }),
		proseColumn("fix", "Fix", func(f *row) string { return f.Fix }),
	)
	table.Empty = "None."
	section := sectionOf(table)
	if len(findings) > 0 {
		section.Text = []string{"A critical finding does harm now, or is sure to at the next drain or restart. " +
			"A warning makes a failure, a drain or a rollout go worse than it should. A note (info) is often deliberate."}
	}
	return section
}
