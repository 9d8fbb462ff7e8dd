package render

import (
	"slices"
	"strings"
)

const (
	columnGap = 2
	// Sentences narrower than minProseWidth are hard to read, and so are names narrower than minNameWidth.
	minProseWidth  = 32
	minNameWidth   = 12
	wideProseWidth = 80
)

// gridColumn is a column with its place in a terminal's grid.
type gridColumn struct {
	columnView
	title string
	// content is the width of the widest cell, and width what the column is given.
	content, width int
}

// grid is a table fitted to a terminal. The columns in below have no room, and follow each row as lines of their own.
type grid struct {
	columns, below []gridColumn
}

func (t *terminal) table(table *Table, main bool) {
	if len(table.Rows) == 0 {
		t.paragraph("", table.Empty, plain)
		return
	}
	rows := table.Rows
	switch {
	case t.opts.AllRows:
	case main:
		rows = head(rows, terminalMainRows)
	default:
		rows = head(rows, terminalOtherRows)
	}
	g := newGrid(table, rows, t.opts.Wide)
	all := slices.Clone(g.columns)
	write := func(row []Cell, total bool) { t.gridRow(&g, row, total) }
	if g.fit(t.opts.Width, t.opts.Wide) {
		t.gridHeader(&g)
	} else {
		write = func(row []Cell, _ bool) { t.record(all, row) }
	}
	for _, row := range rows {
		write(row, false)
	}
	if table.Total != nil {
		write(table.Total, true)
	}
	if len(rows) < len(table.Rows) {
		t.paragraph("", cutNote(len(rows), len(table.Rows), "rows"), faint)
	}
}

func newGrid(table *Table, rows [][]Cell, wide bool) grid {
	var g grid
	for _, view := range table.view(rows, wide) {
		column := gridColumn{columnView: view, title: terminalTitle(view.Title)}
		column.content = displayWidth(view.text(table.Total))
		for _, row := range rows {
			column.content = max(column.content, displayWidth(view.text(row)))
		}
		column.width = max(column.content, displayWidth(column.title))
		g.columns = append(g.columns, column)
	}
	return g
}

// terminalTitle is in capitals, as kubectl's are, unless it names a label or resource, whose case matters.
func terminalTitle(title string) string {
	if title = oneLine(title); strings.ContainsAny(title, `/\`) {
		return title
	}
	return strings.ToUpper(title)
}

func (g *grid) width() int {
	total := -columnGap
	for _, column := range g.columns {
		total += column.width + columnGap
	}
	return total
}

// fit gives up, in this order, one-line titles, spare columns, one-line sentences, sentences beside their row, and
// one-line names. It reports whether that was enough. A wide grid wraps only its sentences, and always fits.
func (g *grid) fit(limit int, wide bool) bool {
	if g.width() <= limit {
		return true
	}
	for i := range g.columns {
		column := &g.columns[i]
		column.width = max(column.content, longestWord(column.title))
		for len(wrap(column.title, column.width)) > 2 {
			column.width++
		}
	}
	isProse := func(c gridColumn) bool { return c.Prose }
	if wide {
		g.shrink(limit, wideProseWidth, isProse)
		return true
	}
	for g.width() > limit && g.dropSparest() {
	}
	for {
		trial := grid{columns: slices.Clone(g.columns), below: g.below}
		if trial.shrink(limit, minProseWidth, isProse) {
			*g = trial
			return true
		}
		if !g.moveLastProseBelow() {
			return g.shrink(limit, minNameWidth, func(c gridColumn) bool { return !c.numeric })
		}
	}
}

func (g *grid) dropSparest() bool {
	sparest := 0
	for _, column := range g.columns {
		sparest = max(sparest, column.Spare)
	}
	g.columns = slices.DeleteFunc(g.columns, func(c gridColumn) bool { return c.Spare > 0 && c.Spare == sparest })
	return sparest > 0
}

func (g *grid) moveLastProseBelow() bool {
	for i, column := range slices.Backward(g.columns) {
		if column.Prose && i > 0 {
			g.below = slices.Insert(g.below, 0, column)
			g.columns = slices.Delete(g.columns, i, i+1)
			return true
		}
	}
	return false
}

// shrink narrows the widest of the chosen columns, none below floor, and reports whether the grid then fits.
func (g *grid) shrink(limit, floor int, chosen func(gridColumn) bool) bool {
	for excess := g.width() - limit; excess > 0; excess-- {
		var widest *gridColumn
		for i, column := range g.columns {
			if chosen(column) && column.width > floor && (widest == nil || column.width > widest.width) {
				widest = &g.columns[i]
			}
		}
		if widest == nil {
			return false
		}
		widest.width--
	}
	return true
}

// gridCell is a cell's lines, already wrapped.
type gridCell struct {
	lines []string
	style style
}

func (t *terminal) gridHeader(g *grid) {
	cells := make([]gridCell, len(g.columns))
	height := 0
	for i, column := range g.columns {
		cells[i] = gridCell{wrap(column.title, column.width), faint}
		height = max(height, len(cells[i].lines))
	}
	for i, cell := range cells {
		cells[i].lines = append(make([]string, height-len(cell.lines)), cell.lines...)
	}
	t.gridLines(g, cells)
}

func (t *terminal) gridRow(g *grid, row []Cell, total bool) {
	cells := make([]gridCell, len(g.columns))
	for i, column := range g.columns {
		cells[i] = gridCell{[]string{column.text(row)}, toneStyles[column.cell(row).Tone]}
		if column.content > column.width {
			cells[i].lines = wrap(cells[i].lines[0], column.width)
		}
		if total {
			cells[i].style = cells[i].style.bold()
		}
	}
	t.gridLines(g, cells)
	for _, column := range g.below {
		text := column.text(row)
		if text != "" && len(g.below) > 1 {
			text = oneLine(column.Title) + ": " + text
		}
		t.paragraph("    ", text, toneStyles[column.cell(row).Tone])
	}
}

func (t *terminal) gridLines(g *grid, cells []gridCell) {
	height := 0
	for _, cell := range cells {
		height = max(height, len(cell.lines))
	}
	for n := range height {
		var line strings.Builder
		for i, column := range g.columns {
			text := ""
			if n < len(cells[i].lines) {
				text = cells[i].lines[n]
			}
			before, after := 0, column.width-displayWidth(text)
			if column.numeric {
				before, after = after, before
			}
			line.WriteString(spaces(before) + t.paint(text, cells[i].style) + spaces(after+columnGap))
		}
		t.line(line.String())
	}
}

// record writes a row as labelled lines, for a terminal too narrow for any grid.
func (t *terminal) record(columns []gridColumn, row []Cell) {
	width := 0
	for _, column := range columns {
		width = max(width, displayWidth(column.heading()))
	}
	for _, column := range columns {
		if text := column.text(row); text != "" {
			t.labelled(column.heading(), width, text, toneStyles[column.cell(row).Tone])
		}
	}
	t.gap = true
}
