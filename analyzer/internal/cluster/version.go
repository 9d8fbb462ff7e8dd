package cluster

import "k8s.io/apimachinery/pkg/util/version"

// Version is a release of Kubernetes 1.
type Version struct{ Minor, Patch int }

// referenceVersion is the release whose rules apply where a snapshot names none.
var referenceVersion = Version{Minor: 34, Patch: 3}

func parseVersion(text string) Version {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 {
		return referenceVersion
	}
	return Version{Minor: int(parsed.Minor()), Patch: int(parsed.Patch())}
}

// Since reports whether this is release 1.minor or a later one.
func (v Version) Since(minor int) bool { return v.Minor >= minor }
