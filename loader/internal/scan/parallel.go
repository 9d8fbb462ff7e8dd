package scan

import (
	"bytes"
	"runtime"
	"slices"
)

// shortList is how much of a list one goroutine reads. A bundle has many short ones, and is read file by file on every core.
const shortList = 2 << 20

// maxRuns bounds the memory of one stream; more cores than this would wait for the reader anyway.
const maxRuns = 16

// boundary is text that usually, but not surely, stands between two items.
type boundary struct {
	text []byte
	// itemAt is where in text the second item starts.
	itemAt int
}

// nearEnd returns the index of an occurrence late in text, or -1. Searching forwards is much the faster.
func (b boundary) nearEnd(text []byte) int {
	for back := 16 << 10; ; back *= 4 {
		from := max(0, len(text)-back)
		if i := bytes.Index(text[from:], b.text); i >= 0 {
			return from + i
		}
		if from == 0 {
			return -1
		}
	}
}

// run is a stretch of a list that one goroutine reads.
type run[T any] struct {
	text, buffer []byte
	done         chan struct{}
	items        []item[T]
	lineFeeds    int
	// clean is true where the text proved to be whole items, all of them sound.
	clean bool
}

// inParallel cuts the stream at likely boundaries and reads the pieces on every core. A clean run that starts
// at an item ends at one, which proves the next run's start. At the first run that is not clean, as at the
// end of the list, the text goes back to be read by one goroutine, which alone reports damage.
func (s *stream[T]) inParallel(l *list, r itemReader[T], between boundary, read func(itemReader[T], []byte) ([]item[T], bool)) error {
	var queue []*run[T]
	defer func() {
		var texts [][]byte
		l.aloneUntil = s.offset + int64(len(s.rest)) + 1
		for _, waiting := range queue {
			<-waiting.done
			texts = append(texts, waiting.text)
			l.aloneUntil += int64(len(waiting.text))
		}
		s.putBack(texts)
	}()
	for {
		for len(queue) < min(2*runtime.GOMAXPROCS(0), maxRuns) {
			if len(s.rest) < bufferSize/2 {
				s.more()
			}
			cut := between.nearEnd(s.rest)
			if cut < 0 {
				break
			}
			next := &run[T]{done: make(chan struct{})}
			next.text, next.buffer = s.detach(cut + between.itemAt)
			queue = append(queue, next)
			go next.read(r, s.pruner.schema, read)
		}
		if len(queue) == 0 {
			return nil
		}
		first := queue[0]
		if <-first.done; !first.clean {
			return nil
		}
		queue = queue[1:]
		s.offset += int64(len(first.text))
		s.lineFeeds += first.lineFeeds
		releaseBuffer(first.buffer)
		for _, it := range first.items {
			if err := s.keepHere(l, it); err != nil {
				return err
			}
		}
	}
}

func (run *run[T]) read(r itemReader[T], schema *Schema, read func(itemReader[T], []byte) ([]item[T], bool)) {
	defer close(run.done)
	r.pruner = newPruner(schema)
	defer r.release()
	run.items, run.clean = read(r, run.text)
	run.clean = run.clean && !slices.ContainsFunc(run.items, func(it item[T]) bool { return it.err != nil || it.list != nil })
	run.lineFeeds = bytes.Count(run.text, []byte{'\n'})
}
