package merge

import (
	"maps"
	"slices"
	"strings"

	"headroom/loader/internal/scan"
)

// set is ready for use as its zero value.
type set[T comparable] map[T]bool

func (s *set[T]) add(value T) {
	if *s == nil {
		*s = set[T]{}
	}
	(*s)[value] = true
}

func (s *set[T]) addAll(other set[T]) {
	for value := range other {
		s.add(value)
	}
}

func (s set[T]) hasAll(values ...T) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !s[value] })
}

func (s set[T]) meets(other set[T]) bool {
	for value := range other {
		if s[value] {
			return true
		}
	}
	return false
}

func sorted(names set[string]) []string { return slices.Sorted(maps.Keys(names)) }

// someOf names the first few.
func someOf(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + scan.Thousands(len(names)-shown) + " more"
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return scan.Thousands(n) + " " + noun
}
