package model

import (
	"strings"
	"testing"
)

func TestDumpCommandNamesAsManyKindsAsAreBuiltIn(t *testing.T) {
	if named := strings.Count(DumpCommand, ",") + 1; named != len(BuiltIn) {
		t.Errorf("it names %d kinds, and %d are built in", named, len(BuiltIn))
	}
}
