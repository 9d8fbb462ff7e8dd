package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMarkdownFitsATicket(t *testing.T) {
	table := nodeTable(2000)
	out := rendered(t, Markdown, documentOf(table), Options{})
	rows := readMarkdown(t, out)
	if len(out) >= 65_000 || len(out) < 50_000 {
		t.Errorf("got %d bytes, want most of a ticket", len(out))
	}
	if rows[0][0] != table.Rows[0][0].Text || rows[len(rows)-1][0] != "Total" {
		t.Errorf("the rows run from %q to %q, want the worst first and the total last", rows[0][0], rows[len(rows)-1][0])
	}
	if note := fmt.Sprintf("the first %d of 2,000 rows; --all-rows", len(rows)-1); !strings.Contains(out, note) {
		t.Errorf("%q is missing", note)
	}
	if all := readMarkdown(t, rendered(t, Markdown, documentOf(table), Options{AllRows: true})); len(all) != 2001 {
		t.Errorf("all rows: got %d, want 2,000 and the total", len(all))
	}
}

func TestMarkdownCutsProseThatCannotFit(t *testing.T) {
	doc := &Document{Headline: "Kept.", Sections: slices.Repeat([]Section{{Text: []string{strings.Repeat("word ", 200)}}}, 100)}
	out := rendered(t, Markdown, doc, Options{})
	if len(out) >= 65_000 || !strings.HasPrefix(out, "**Kept.**") || !strings.Contains(out, "does not fit a ticket") {
		t.Errorf("got %d bytes, ending %q", len(out), out[len(out)-100:])
	}
}

func TestMarkdownBlocksStayText(t *testing.T) {
	for name, test := range map[string]struct {
		section Section
		want    string
	}{
		"a list marker": {Section{Text: []string{"- a", "1. b", "1.5 cores"}}, "\\- a\n\n1\\. b\n\n1.5 cores\n"},
		"a line break":  {Section{List: []string{"a\n# b"}}, "- a \\# b\n"},
		"a fence":       {Section{Commands: []string{"echo\n```"}}, "````sh\necho\n```\n````\n"},
		"a percentage": {
			Section{Tables: []Table{{Columns: []Column{{Title: "Used", Unit: Percent}}, Rows: [][]Cell{{Number(60)}, {Number(250)}}}}},
			"| Used |\n| --: |\n| 60%\u00a0███░░ |\n| 250%\u00a0█████ |\n",
		},
	} {
		if got := rendered(t, Markdown, &Document{Sections: []Section{test.section}}, Options{}); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestMarkdownCutsTheMainTableLast(t *testing.T) {
	main, other := nodeTable(2000), nodeTable(2000)
	other.Name = "other"
	doc := &Document{MainTable: main.Name, Sections: []Section{{Tables: []Table{main}}, {Title: "Other", Tables: []Table{other}}}}
	first, second, _ := strings.Cut(rendered(t, Markdown, doc, Options{}), "## Other")
	if kept, otherKept := strings.Count(first, "\n|"), strings.Count(second, "\n|"); kept < 3*otherKept {
		t.Errorf("the main table keeps %d rows, and the other %d", kept, otherKept)
	}
}

func TestMarkdownItemsAndAnswersHaveHeadings(t *testing.T) {
	doc := &Document{Answers: []Fact{{"Room", "*plenty*"}}, Sections: []Section{{Ordered: true, ItemHeadings: []string{"Do <this>."}, List: []string{"Because."}}}}
	if got, want := rendered(t, Markdown, doc, Options{}), "- **Room:** \\*plenty\\*\n\n1. **Do &lt;this&gt;.** Because.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
