package report

import "headroom/report/internal/render"

// listed is an entry of one of several lists that share a table, with the name of what the list is about.
type listed[T any] struct {
	owner string
	entry *T
}

func appendListed[T any](rows []listed[T], owner string, entries []T) []listed[T] {
	for i := range entries {
		rows = append(rows, listed[T]{owner, &entries[i]})
	}
	return rows
}

// listedTable puts the owner's column before the entries' own.
func listedTable[T any](name, title string, rows []listed[T], owner column[listed[T]], own []column[T]) render.Table {
	columns := []column[listed[T]]{owner}
	for _, c := range own {
		columns = append(columns, column[listed[T]]{c.Column, func(r *listed[T]) render.Cell { return c.cell(r.entry) }})
	}
	return tableOf(name, title, rows, columns...)
}
