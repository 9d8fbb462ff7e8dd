package loader

import (
	"io"

	"headroom/loader/internal/pack"
)

// PackOptions says how to pack.
type PackOptions struct {
	// WrittenBy names the program and its version, for the pack's record.
	WrittenBy string
}

// Pack writes the snapshot as a gzipped List, from which Load gives the same snapshot back.
func Pack(w io.Writer, s *Snapshot, options PackOptions) error {
	return pack.Write(w, &s.contents, options.WrittenBy)
}
