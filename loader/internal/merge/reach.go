package merge

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/loader/internal/bundle"
	"headroom/loader/internal/model"
)

// reach is where a kind was listed.
type reach struct {
	everywhere bool
	namespaces set[string]
	// byDump is true where one kubectl command listed it everywhere.
	byDump bool
	// empty is true where an empty list of it did not say of which namespace.
	empty bool
	// continues is true where a list of it stopped at the end of a page.
	continues bool
	// remaining is the fewest objects that such a page said were still to come.
	remaining int
}

// everyCluster has these namespaces, and a collector that picks namespaces leaves out the last.
var everyCluster = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}

// fullDump has these kinds, for every cluster has objects of each. A list with all of them is taken to
// come from model.DumpCommand, so that a kind it lacks has no objects.
var fullDump = []*model.Kind{model.Nodes, model.Namespaces, model.Services, model.PriorityClasses}

func (r *reach) add(kind *model.Kind, namespace string) {
	if kind.Namespaced {
		r.namespaces.add(namespace)
	} else {
		r.everywhere = true
	}
}

// findReach works out of which kinds, and where, the snapshot holds every object.
func (m *merger) findReach() {
	m.reach = map[*model.Kind]*reach{}
	for _, kind := range model.Kinds {
		m.reach[kind] = &reach{}
	}
	complete := !m.refersToAbsentKind()
	for _, input := range m.inputs {
		m.reachOfBundles(input, complete)
		m.reachOfDumps(input, complete)
		m.reachOfPacks(input)
	}
	pods := m.reach[model.Pods]
	pods.everywhere = pods.everywhere || m.coversEveryNamespace(pods.namespaces)

	m.Held = map[*model.Kind]model.Scope{}
	for kind, r := range m.reach {
		// A kind that was asked for wherever pods were reaches as far as they do.
		if kind.Namespaced && kind != model.Pods {
			if r.empty {
				r.namespaces.addAll(pods.namespaces)
			}
			r.everywhere = r.everywhere || pods.everywhere && (r.empty || !pods.byDump && r.namespaces.hasAll(sorted(pods.namespaces)...))
		}
		if r.everywhere {
			m.Held[kind] = model.Scope{Everywhere: true}
		} else if len(r.namespaces) > 0 {
			m.Held[kind] = model.Scope{Namespaces: sorted(r.namespaces)}
		}
	}
}

// coversEveryNamespace reports whether lists of these namespaces, one by one, add up to the whole cluster.
func (m *merger) coversEveryNamespace(listed set[string]) bool {
	return listed.hasAll(everyCluster...) && len(m.unlistedNamespaces()) == 0
}

// unlistedNamespaces returns those that are known to exist, and whose pods were not listed.
func (m *merger) unlistedNamespaces() []string {
	var known set[string]
	for _, namespace := range m.Objects[model.Namespaces] {
		known.add(namespace.GetName())
	}
	for volume := range all[*corev1.PersistentVolume](m, model.Volumes) {
		if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace != "" && volume.Status.Phase == corev1.VolumeBound {
			known.add(claim.Namespace)
		}
	}
	for _, input := range m.inputs {
		for _, place := range input.Collected {
			known.add(place.Namespace)
		}
	}
	for _, f := range m.files {
		for _, pod := range f.Running {
			known.add(pod.Shared.Namespace)
		}
	}
	return slices.DeleteFunc(sorted(known), func(name string) bool { return m.reach[model.Pods].namespaces[name] })
}

func (m *merger) reachOfBundles(input Input, complete bool) {
	var unsure set[bundle.Place]
	var layouts set[bundle.Layout]
	for _, f := range input.Files {
		place := f.Place
		if place.Layout == "" || place.Kind == nil {
			continue
		}
		layouts.add(place.Layout)
		r := m.reach[place.Kind]
		continues := slices.ContainsFunc(f.lists, func(l list) bool { return l.Continues })
		r.continues = r.continues || continues
		switch {
		case f.Damaged || continues:
			unsure.add(bundle.Place{Kind: place.Kind, Namespace: place.Namespace})
		case place.Role == bundle.List && (f.HasLists() || f.HasObjects()), place.Role == bundle.Single && standsForItsKind(place):
			r.add(place.Kind, place.Namespace)
		}
	}
	for _, kind := range model.BuiltIn {
		for _, place := range input.Collected {
			if place.Layout.OmitsEmptyLists() && kind.Namespaced && (complete || kind == model.Pods || len(m.Objects[kind]) > 0) {
				m.reach[kind].add(kind, place.Namespace)
			}
		}
		for layout := range layouts {
			if layout.OmitsEmptyLists() && !kind.Namespaced && complete && len(m.Objects[model.PriorityClasses]) > 0 {
				m.reach[kind].add(kind, "")
			}
		}
	}
	for place := range unsure {
		r := m.reach[place.Kind]
		r.everywhere = r.byDump
		delete(r.namespaces, place.Namespace)
	}
}

// standsForItsKind reports whether a bundle that has this one object has all its siblings too.
func standsForItsKind(place bundle.Place) bool {
	switch {
	case place.Layout == bundle.Velero:
		return true
	case place.Kind.Namespaced:
		return place.Kind == model.Pods && place.Layout == bundle.MustGather && !place.Picked
	case place.Layout == bundle.Insights:
		return place.Kind != model.Volumes
	}
	return place.Kind != model.Namespaces
}

// reachOfDumps judges the files of no bundle: a list that spans namespaces was taken with -A.
func (m *merger) reachOfDumps(input Input, complete bool) {
	var singles span
	var lists []list
	for _, f := range input.Files {
		if f.Place.Layout != "" || len(f.Packs) > 0 {
			continue
		}
		for _, l := range f.lists {
			if l.of == nil && len(l.kinds) == 0 && l.Of.Kind == "" && len(f.lists) == 1 {
				l.of = f.Place.Kind
			}
			if l.of != nil {
				l.kinds.add(l.of)
			}
			if l.Damaged || len(f.Refused) > 0 && len(l.namespaces) == 0 && l.of != nil {
				continue
			}
			if complete && len(f.Refused) == 0 && l.kinds.hasAll(fullDump...) {
				l.kinds = set[*model.Kind]{}
				l.addBuiltIn()
			}
			lists = append(lists, l)
		}
		if !f.Damaged {
			singles.kinds.addAll(f.singles.kinds)
			singles.namespaces.addAll(f.singles.namespaces)
		}
	}
	if complete && singles.kinds.hasAll(fullDump...) {
		singles.addBuiltIn()
	}
	if slices.ContainsFunc(input.Files, (*File).listsControllers) {
		lists = m.reachOfClusterInfo(lists)
	}
	for _, l := range append(joinPages(lists), list{span: singles}) {
		for kind := range l.kinds {
			m.reach[kind].addList(kind, l)
		}
	}
}

func (s *span) addBuiltIn() {
	for _, kind := range model.BuiltIn {
		s.kinds.add(kind)
	}
}

func (r *reach) addList(kind *model.Kind, l list) {
	switch {
	case l.Continues:
		if !r.continues || l.Remaining < r.remaining {
			r.remaining = l.Remaining
		}
		r.continues = true
	case !kind.Namespaced || len(l.namespaces) > 1:
		r.everywhere, r.byDump = true, true
	case len(l.namespaces) == 0:
		r.empty = true
	default:
		r.namespaces.addAll(l.namespaces)
	}
}

// joinPages makes one list of the pages of one. They have the same resource version, and the last does not continue.
func joinPages(lists []list) []list {
	type key struct {
		of      *model.Kind
		version string
	}
	lastPages := map[key]int{}
	for i, l := range lists {
		if !l.Continues && l.of != nil && l.ResourceVersion != "" {
			lastPages[key{l.of, l.ResourceVersion}] = i
		}
	}
	for i, l := range lists {
		if last, ok := lastPages[key{l.of, l.ResourceVersion}]; ok && l.Continues {
			lists[last].namespaces.addAll(l.namespaces)
			lists[i] = list{}
		}
	}
	return lists
}

// reachOfClusterInfo judges the typed lists of a cluster-info dump, one for each kind and namespace, and returns
// the other lists. An empty one does not name its namespace, but only a dump of all has one with no pods
// beside default and kube-system.
func (m *merger) reachOfClusterInfo(lists []list) (others []list) {
	var dumped span
	podLists, emptyPodLists, controllerLists := 0, 0, 0
	for _, l := range lists {
		if l.of == nil || !l.of.Namespaced || len(l.namespaces) > 1 || l.of == model.Budgets {
			others = append(others, l)
			continue
		}
		dumped.kinds.add(l.of)
		if l.of == model.Controllers {
			controllerLists++
		}
		if l.of == model.Pods {
			podLists++
			if len(l.namespaces) == 0 {
				emptyPodLists++
			}
		}
		dumped.namespaces.addAll(l.namespaces)
	}
	// A namespace's pods come last, so a dump that an error stopped has too few lists of them.
	whole := podLists >= max(len(everyCluster), controllerLists) && emptyPodLists > 0 && dumped.namespaces.hasAll(metav1.NamespaceDefault, metav1.NamespaceSystem)
	for kind := range dumped.kinds {
		r := m.reach[kind]
		r.everywhere, r.byDump = r.everywhere || whole, r.byDump || whole
		r.namespaces.addAll(dumped.namespaces)
	}
	return others
}

// refersToAbsentKind reports whether a live pod needs an object of a kind that the snapshot has none of.
// That shows that not every kind was asked for.
func (m *merger) refersToAbsentKind() bool {
	absent := func(kind *model.Kind) bool { return kind != nil && kind != model.Pods && len(m.Objects[kind]) == 0 }
	for shared, pods := range m.shapes() {
		if pods[0].Phase != corev1.PodRunning || pods[0].Deleted != 0 {
			continue
		}
		if owner := metav1.GetControllerOfNoCopy(shared); owner != nil && absent(model.KindOf(owner.APIVersion, owner.Kind)) {
			return true
		}
		for i := range shared.Spec.Volumes {
			if shared.Spec.Volumes[i].PersistentVolumeClaim != nil && (absent(model.Claims) || absent(model.Volumes)) {
				return true
			}
		}
	}
	return false
}
