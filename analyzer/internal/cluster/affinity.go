package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// TermKind says what a pod affinity term does.
type TermKind uint8

// The kinds of term. A preferred term's weight is negative for anti-affinity.
const (
	RequiredAffinity TermKind = iota
	RequiredAntiAffinity
	Preferred
)

// Term is a parsed pod affinity or anti-affinity term.
type Term struct {
	Kind     TermKind
	Weight   int32
	Topology *Topology
	// Holders counts the pods that carry the term.
	Holders *Tally

	labels     labels.Selector
	namespaces []string
	// namespaceLabels is nil where the term has no namespace selector.
	namespaceLabels labels.Selector
}

// heldTerms has each distinct term of every shape once.
type heldTerms struct {
	cluster *Cluster
	byKey   map[string]*Term
	byShape map[*Shape][]*Term
	index   selectorIndex[*Term]
}

func (c *Cluster) terms() *heldTerms {
	if c.held == nil {
		c.held = &heldTerms{cluster: c, byKey: map[string]*Term{}, byShape: map[*Shape][]*Term{}}
		for _, shape := range c.shapes.all {
			c.held.file(shape)
		}
	}
	return c.held
}

// TermsOf returns the terms that a shape carries.
func (c *Cluster) TermsOf(shape *Shape) []*Term { return c.terms().byShape[shape] }

// VisitTermsAbout calls back with each term that some pod carries and that picks the shape, in no fixed order.
func (c *Cluster) VisitTermsAbout(shape *Shape, visit func(*Term)) {
	held := c.terms()
	if epoch := 1 + len(held.byKey) + c.Namespaces.Epoch; shape.termsEpoch != epoch {
		shape.termsAbout, shape.termsEpoch = nil, epoch
		held.index.visit(shape, func(term *Term) {
			if term.labels.Matches(labels.Set(shape.Object.Labels)) && c.covers(term, shape.Namespace) {
				shape.termsAbout = append(shape.termsAbout, term)
			}
		})
	}
	for _, term := range shape.termsAbout {
		if term.Holders.Pods > 0 {
			visit(term)
		}
	}
}

func (c *Cluster) covers(term *Term, namespace string) bool {
	if slices.Contains(term.namespaces, namespace) {
		return true
	}
	if term.namespaceLabels == nil {
		return false
	}
	if object := c.Namespaces.Get("", namespace); object != nil && object.Labels != nil {
		return term.namespaceLabels.Matches(labels.Set(object.Labels))
	}
	return term.namespaceLabels.Matches(labels.Set{corev1.LabelMetadataName: namespace})
}

// ReadsNamespaceLabels reports whether the term depends on labels that only Namespace objects show.
func (t *Term) ReadsNamespaceLabels() bool {
	if t.namespaceLabels == nil {
		return false
	}
	requirements, _ := t.namespaceLabels.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

// Targets returns the pods that a term picks, with its namespace selector resolved as of now.
func (c *Cluster) Targets(term *Term) PodSelector {
	selector := PodSelector{Namespaces: term.namespaces, Labels: term.labels}
	if term.namespaceLabels == nil {
		return selector
	}
	if term.namespaceLabels.Empty() {
		return PodSelector{AllNamespaces: true, Labels: term.labels}
	}
	selector.Namespaces = slices.Clone(term.namespaces)
	for namespace := range c.shapes.byNamespace {
		if c.covers(term, namespace) {
			selector.Namespaces = append(selector.Namespaces, namespace)
		}
	}
	slices.Sort(selector.Namespaces)
	selector.Namespaces = slices.Compact(selector.Namespaces)
	return selector
}

// NamespaceEpoch changes whenever Targets may resolve differently.
func (c *Cluster) NamespaceEpoch() int { return c.Namespaces.Epoch + len(c.shapes.byNamespace) }

func (h *heldTerms) file(shape *Shape) {
	affinity := shape.Object.Spec.Affinity
	if affinity == nil {
		return
	}
	fileAll := func(kind TermKind, sign int32, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			h.fileTerm(shape, &required[i], kind, 0)
		}
		for i := range preferred {
			h.fileTerm(shape, &preferred[i].PodAffinityTerm, Preferred, sign*preferred[i].Weight)
		}
	}
	if toward := affinity.PodAffinity; toward != nil {
		fileAll(RequiredAffinity, 1,
			toward.RequiredDuringSchedulingIgnoredDuringExecution, toward.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if away := affinity.PodAntiAffinity; away != nil {
		fileAll(RequiredAntiAffinity, -1,
			away.RequiredDuringSchedulingIgnoredDuringExecution, away.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func (h *heldTerms) fileTerm(shape *Shape, written *corev1.PodAffinityTerm, kind TermKind, weight int32) {
	term := &Term{
		Kind: kind, Weight: weight, Topology: h.cluster.Topology(written.TopologyKey), Holders: &Tally{},
		labels:     ParseSelector(written.LabelSelector),
		namespaces: slices.Compact(slices.Sorted(slices.Values(written.Namespaces))),
	}
	namespaceKey := "none"
	if written.NamespaceSelector != nil {
		term.namespaceLabels = ParseSelector(written.NamespaceSelector)
		namespaceKey = "by " + selectorKey(term.namespaceLabels)
	} else if len(term.namespaces) == 0 {
		term.namespaces = []string{shape.Namespace}
	}
	key := fmt.Sprintf("%d %d %q %q %q %q", kind, weight, written.TopologyKey, selectorKey(term.labels), term.namespaces, namespaceKey)
	if known := h.byKey[key]; known != nil {
		term = known
	} else {
		h.byKey[key] = term
		h.add(term)
	}
	h.byShape[shape] = append(h.byShape[shape], term)
	term.Holders.include(shape)
}

func (h *heldTerms) add(term *Term) {
	switch {
	case matchesNothing(term.labels):
	case term.namespaceLabels != nil:
		h.index.add(anyNamespace, term.labels, term)
	default:
		for _, namespace := range term.namespaces {
			h.index.add(namespace, term.labels, term)
		}
	}
}
