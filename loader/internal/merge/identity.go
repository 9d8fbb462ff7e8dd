package merge

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"headroom/loader/internal/model"
)

// sighting is an object's UID, and the file that gave it.
type sighting struct {
	uid  types.UID
	file *File
}

func differentClusters(a, b *File, evidence string) error {
	files := a.Name + " and " + b.Name + " are"
	if a == b {
		files = a.Name + " holds"
	}
	return fmt.Errorf("%s dumps of different clusters: %s; give one cluster at a time, or compare them with headroom diff", files, evidence)
}

// lastsAsLongAsItsCluster reports whether an object is never made again.
func lastsAsLongAsItsCluster(c objectCopy) bool {
	switch name := c.object.GetName(); c.kind {
	case model.Namespaces:
		return name == metav1.NamespaceSystem || name == metav1.NamespaceDefault
	case model.ClusterVersions:
		return true
	}
	return false
}

func checkOneCluster(files []*File) error {
	lasting, nodes := map[string]sighting{}, map[string]sighting{}
	var sameNodes, remadeNodes int
	var remade [2]*File
	for _, f := range files {
		for _, c := range f.objects {
			seen := sighting{c.object.GetUID(), f}
			if name := c.object.GetName(); seen.uid != "" && lastsAsLongAsItsCluster(c) {
				name = c.kind.Name + " " + name
				if earlier, ok := lasting[name]; ok && earlier.uid != seen.uid {
					return differentClusters(earlier.file, f, "the "+name+" has two UIDs")
				}
				lasting[name] = seen
			} else if seen.uid != "" && c.kind == model.Nodes {
				// Masked addresses can give several nodes of one bundle the same name.
				switch earlier, ok := nodes[name]; {
				case ok && earlier.uid == seen.uid:
					sameNodes++
				case ok && isMasked(name):
					return fmt.Errorf("%s: redaction gave several nodes the name %q, so their pods cannot be told apart; "+
						"ask for a dump that replaces each address consistently", f.Name, name)
				case ok:
					remadeNodes, remade = remadeNodes+1, [2]*File{earlier.file, f}
				}
				nodes[name] = seen
			}
		}
	}
	switch {
	case sameNodes > 0:
		return nil
	case remadeNodes > 1 || remadeNodes == 1 && len(nodes) == 1:
		return differentClusters(remade[0], remade[1], "their nodes have the same names but other UIDs")
	}
	return checkSystemDaemonSets(files)
}

// checkSystemDaemonSets is for dumps with no node in common. It fails where they have system DaemonSets of
// the same names, none of them the same object.
func checkSystemDaemonSets(files []*File) error {
	owners := map[string]sighting{}
	var clash error
	for _, f := range files {
		for _, c := range f.pods {
			if c.pod.PinnedTo == "" || c.pod.Shared.Namespace != metav1.NamespaceSystem {
				continue
			}
			owner := metav1.GetControllerOfNoCopy(c.pod.Shared)
			switch earlier, ok := owners[owner.Name]; {
			case !ok:
				owners[owner.Name] = sighting{owner.UID, f}
			case earlier.file == f || owner.UID == "" || earlier.uid == "":
			case earlier.uid == owner.UID:
				return nil
			case clash == nil:
				clash = differentClusters(earlier.file, f, "they have no node in common, and the DaemonSet kube-system/"+owner.Name+" has two UIDs")
			}
		}
	}
	return clash
}

// checkPodsOnNodes fails where pods and nodes came apart, and no pod is on any of the nodes.
func (m *merger) checkPodsOnNodes() error {
	var nodeFile, podFile *File
	for _, f := range m.files {
		hasNodes, hasPods := f.has(model.Nodes), f.has(model.Pods)
		switch {
		case hasNodes && hasPods, f.Place.Layout != "" && hasPods:
			return nil
		case hasNodes:
			nodeFile = f
		case hasPods:
			podFile = f
		}
	}
	if nodeFile == nil || podFile == nil {
		return nil
	}
	var named set[string]
	for _, pod := range m.Pods {
		if pod.NodeName == "" || named[pod.NodeName] {
			continue
		}
		if _, found := find(m.Objects[model.Nodes], "", pod.NodeName); found {
			return nil
		}
		named.add(pod.NodeName)
	}
	if len(named) == 0 {
		return nil
	}
	return differentClusters(nodeFile, podFile, "no pod is on any of the nodes, but on "+someOf(sorted(named)))
}

func isMasked(name string) bool {
	return strings.Contains(name, "***") || strings.Contains(name, "xxx")
}
