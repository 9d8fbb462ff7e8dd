package cluster

import (
	"cmp"
	"slices"
)

// priorityCount is how many pods of one priority take room.
type priorityCount struct {
	priority int32
	pods     int
}

func (c *Cluster) countBound(priority int32, sign int) {
	at, found := slices.BinarySearchFunc(c.boundAt, priority, func(count priorityCount, priority int32) int {
		return cmp.Compare(count.priority, priority)
	})
	if !found {
		c.boundAt = slices.Insert(c.boundAt, at, priorityCount{priority: priority})
	}
	c.boundAt[at].pods += sign
}

// RunsBelow reports whether any bound pod has a lower priority.
func (c *Cluster) RunsBelow(priority int32) bool {
	for _, count := range c.boundAt {
		if count.pods > 0 {
			return count.priority < priority
		}
	}
	return false
}
