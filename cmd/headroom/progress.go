package main

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// progressDelay keeps quick runs free of a bar that would only flicker.
const progressDelay = time.Second

// progress shows a bar for the stage that a long run is in. A nil progress shows nothing.
type progress struct {
	current atomic.Pointer[stage]
	// halt removes the bar, and returns once it is gone.
	halt func()
}

// stage is one part of a run. Its total is 0 where it is unknown.
type stage struct {
	label       string
	format      func(int64) string
	done, total atomic.Int64
}

func inBytes(n int64) string  { return fmt.Sprintf("% .1f", decor.SizeB1024(n)) }
func counting(n int64) string { return fmt.Sprint(n) }

func startProgress(w io.Writer, delay time.Duration) *progress {
	p := &progress{}
	p.stage("Working", counting)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.halt = sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
	go func() {
		defer close(stopped)
		select {
		case <-stopping:
		case <-time.After(delay):
			p.draw(w, stopping)
		}
	}()
	return p
}

// stage starts the next part of the run, and returns what reports how far it is. That is safe for concurrent use.
func (p *progress) stage(label string, format func(int64) string) func(done, total int64) {
	if p == nil {
		return nil
	}
	next := &stage{label: label, format: format}
	p.current.Store(next)
	return func(done, total int64) {
		next.done.Store(done)
		next.total.Store(total)
	}
}

func (p *progress) stop() {
	if p != nil {
		p.halt()
	}
}

func (p *progress) draw(w io.Writer, stopping <-chan struct{}) {
	bar, spinner := mpb.BarStyle().Build(), mpb.SpinnerStyle().PositionLeft().Build()
	fill := mpb.BarFillerFunc(func(w io.Writer, stats decor.Statistics) error {
		now := p.current.Load()
		if stats.Total = now.total.Load(); stats.Total <= 0 {
			stats.RequestedWidth = 1
			return spinner.Fill(w, stats)
		}
		stats.Current = min(now.done.Load(), stats.Total)
		return bar.Fill(w, stats)
	})
	display := mpb.New(mpb.WithOutput(w), mpb.WithWidth(40), mpb.WithAutoRefresh())
	line, err := display.Add(0, fill,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return p.current.Load().label })),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.current.Load().amounts() })))
	if err == nil {
		<-stopping
		line.Abort(true)
	}
	display.Wait()
}

func (s *stage) amounts() string {
	switch done, total := s.done.Load(), s.total.Load(); {
	case total > 0:
		return s.format(min(done, total)) + " of " + s.format(total)
	case done > 0:
		return s.format(done)
	}
	return ""
}
