package model

// PackRecord is what a pack says of the snapshot that it was made from.
type PackRecord struct {
	Held     map[*Kind]Scope
	Coverage Coverage
}
