package render

import (
	"fmt"
	"strings"
)

// minAbbreviation is the fewest characters worth replacing with an ellipsis.
const minAbbreviation = 8

// abbreviate leaves out a part that all of a column's names share. Cloud providers' node names
// are long and mostly alike, and would otherwise take two lines each.
func (c *gridColumn) abbreviate(rows [][]Cell, trim func(*gridColumn, []string)) {
	if c.numeric || c.Prose || c.width <= 2*minNameWidth {
		return
	}
	var names []string
	for _, row := range rows {
		if name := c.text(row); name != "" {
			names = append(names, strings.TrimSuffix(name, c.suffix))
		}
	}
	if len(names) < 2 {
		return
	}
	trim(c, names)
	width := max(minNameWidth, displayWidth(c.title))
	for _, row := range rows {
		width = max(width, displayWidth(c.shortText(row)))
	}
	c.width = min(c.width, width)
}

// trimDomain finds the longest shared ending that starts at a dot.
func (c *gridColumn) trimDomain(names []string) {
	first := names[0]
	for i := 1; i <= len(first)-minAbbreviation; i++ {
		if first[i] == '.' && allHave(names, first[i:], strings.HasSuffix) {
			c.suffix = first[i:]
			return
		}
	}
}

// trimPrefix finds the longest shared start that ends at a hyphen or slash, and leaves enough to recognise.
func (c *gridColumn) trimPrefix(names []string) {
	first := names[0]
	for end := len(first) - minAbbreviation; end >= minAbbreviation; end-- {
		if (first[end-1] == '-' || first[end-1] == '/') && allHave(names, first[:end], strings.HasPrefix) {
			c.prefix = first[:end]
			return
		}
	}
}

func allHave(names []string, part string, has func(name, part string) bool) bool {
	for _, name := range names {
		if !has(name, part) {
			return false
		}
	}
	return true
}

func (c *gridColumn) shortText(row []Cell) string {
	text := c.text(row)
	if rest, found := strings.CutSuffix(text, c.suffix); found && c.suffix != "" {
		text = rest + "…"
	}
	if rest, found := strings.CutPrefix(text, c.prefix); found && c.prefix != "" {
		text = "…" + rest
	}
	return text
}

func (c *gridColumn) abbreviationNote() string {
	switch {
	case c.prefix != "" && c.suffix != "":
		return fmt.Sprintf(`Under %s, the first … stands for "%s" and the last for "%s".`, c.title, c.prefix, c.suffix)
	case c.prefix != "" || c.suffix != "":
		return fmt.Sprintf(`Under %s, … stands for "%s".`, c.title, c.prefix+c.suffix)
	}
	return ""
}
