// Package analyzer answers questions about a snapshot. It does no I/O.
package analyzer

// Options is what every question takes.
type Options struct {
	// AssumeComplete takes what the snapshot lacks to be absent from the cluster.
	AssumeComplete bool
	// AsIs does not let work in progress finish first.
	AsIs bool
}
