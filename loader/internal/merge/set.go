package merge

import (
	"maps"
	"slices"

	"headroom/internal/english"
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

func firstFew(names []string) string { return english.SomeOf(names, 4) }
