package scan

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
)

// shortList is how much of a list one goroutine reads. A bundle has many short ones, and is read file by file on every core.
const shortList = 2 << 20

// maxWorkers bounds the memory of one stream; more cores than this would wait for their turn to read anyway.
const maxWorkers = 8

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
	items        []item[T]
	lineFeeds    int
	// clean is true where the text proved to be whole items, all of them sound.
	clean, done bool
}

// runReader appends the items of a text that should be whole ones, and reports whether it was.
type runReader[T any] func(r itemReader[T], text []byte, items []item[T]) ([]item[T], bool)

// relay is a list that several goroutines read. Each cuts a run off the stream, scans it while it is in the
// core's cache, and hands over the runs that are then complete, in order.
type relay[T any] struct {
	stream  *stream[T]
	list    *list
	between boundary
	read    runReader[T]

	// mutex guards the stream, the list and all that follows.
	mutex        sync.Mutex
	moved        sync.Cond
	queue, spare []*run[T]
	stopped      bool
	err          error
}

// inParallel cuts the stream at likely boundaries and reads the pieces on every core. A clean run that starts
// at an item ends at one, which proves the next run's start. At the first run that is not clean, as at the
// end of the list, the text goes back to be read by one goroutine, which alone reports damage.
func (s *stream[T]) inParallel(l *list, r itemReader[T], between boundary, read runReader[T]) error {
	relay := &relay[T]{stream: s, list: l, between: between, read: read}
	relay.moved.L = &relay.mutex
	var workers sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), maxWorkers)
	for range count {
		workers.Go(func() { relay.work(r, 2*count) })
	}
	workers.Wait()

	var texts [][]byte
	for _, waiting := range relay.queue {
		texts = append(texts, waiting.text)
	}
	s.putBack(texts)
	l.aloneUntil = s.offset + int64(len(s.rest)) + 1
	return relay.err
}

func (q *relay[T]) work(r itemReader[T], maxRuns int) {
	r.pruner = newPruner(r.schema)
	defer r.release()
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for !q.stopped {
		if len(q.queue) >= maxRuns {
			q.moved.Wait()
			continue
		}
		next := q.cut()
		if next == nil {
			return
		}
		q.mutex.Unlock()
		next.items, next.clean = q.read(r, next.text, next.items[:0])
		next.clean = next.clean && !slices.ContainsFunc(next.items, func(it item[T]) bool { return it.err != nil || it.list != nil })
		next.lineFeeds = bytes.Count(next.text, []byte{'\n'})
		q.mutex.Lock()
		next.done = true
		q.handOver()
		q.moved.Broadcast()
	}
}

// cut returns nil where no boundary is in sight.
func (q *relay[T]) cut() *run[T] {
	s := q.stream
	if len(s.rest) < bufferSize/2 {
		s.more()
	}
	at := q.between.nearEnd(s.rest)
	if at < 0 {
		return nil
	}
	var next *run[T]
	if last := len(q.spare) - 1; last >= 0 {
		next, q.spare = q.spare[last], q.spare[:last]
	} else {
		next = &run[T]{}
	}
	next.text, next.buffer = s.detach(at + q.between.itemAt)
	next.done = false
	q.queue = append(q.queue, next)
	return next
}

func (q *relay[T]) handOver() {
	for !q.stopped && len(q.queue) > 0 && q.queue[0].done {
		first := q.queue[0]
		if !first.clean {
			q.stopped = true
			return
		}
		q.queue, q.spare = slices.Delete(q.queue, 0, 1), append(q.spare, first)
		q.stream.offset += int64(len(first.text))
		q.stream.lineFeeds += first.lineFeeds
		releaseBuffer(first.buffer)
		for i := 0; i < len(first.items) && q.err == nil; i++ {
			q.err = q.stream.keepHere(q.list, first.items[i])
		}
		q.stopped = q.err != nil
	}
}
