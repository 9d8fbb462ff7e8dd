// Package loader reads users' files: cluster dumps, manifests and runbooks.
package loader

import (
	"context"
	"errors"
	"io"
)

// Options says how to read.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// StdinName is what errors and reports call that stream; "standard input" by default.
	StdinName string
	// SkipDamaged goes on past a damaged file, and marks the snapshot partial.
	SkipDamaged bool
	// Progress, if set, is told how many bytes have been read; total is 0 where it is unknown.
	// It may be called from several goroutines.
	Progress func(done, total int64)
}

// Load merges files, folders, archives and "-" into one snapshot.
func Load(_ context.Context, _ []string, _ Options) (*Snapshot, error) {
	return nil, errors.ErrUnsupported
}
