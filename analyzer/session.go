package analyzer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
	"headroom/loader"
)

// session is one question's view of a snapshot: the cluster, and the warnings gathered so far.
type session struct {
	ctx      context.Context
	snapshot *loader.Snapshot
	options  Options
	cluster  *cluster.Cluster
	warnings []Warning
}

// openAsItStands starts a question about the present.
func openAsItStands(ctx context.Context, snapshot *loader.Snapshot, options Options) (*session, error) {
	c, err := cluster.New(snapshot, options.AssumeComplete)
	if err != nil {
		return nil, err
	}
	s := &session{ctx: ctx, snapshot: snapshot, options: options, cluster: c}
	for _, gap := range snapshot.Coverage().Gaps {
		s.warn(Warning{Code: gap.Code, Message: gap.Message, Remedy: gap.Remedy})
	}
	return s, ctx.Err()
}

func (s *session) warn(warning Warning) {
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// header returns the start of a result. Call it last, so that it has every warning.
func (s *session) header(kind string) Header {
	coverage := s.snapshot.Coverage()
	summary := SnapshotSummary{
		Partial: coverage.Partial, MissingPods: coverage.MissingPods, Sources: []Source{},
		TakenAt: coverage.TakenAt, Kubernetes: coverage.Kubernetes,
	}
	for range loader.Objects[corev1.Node](s.snapshot) {
		summary.Nodes++
	}
	for pod := range s.snapshot.Pods() {
		if pod.Origin == loader.FromObject {
			summary.Pods++
		}
	}
	for _, source := range coverage.Sources {
		summary.Sources = append(summary.Sources, Source{Name: source.Name, Layout: source.Layout})
	}
	for version := range loader.Objects[loader.ClusterVersion](s.snapshot) {
		summary.OpenShift = version.Status.Desired.Version
	}
	return Header{APIVersion: "headroom/v1", Kind: kind, Snapshot: summary, Warnings: slices.Clone(s.warnings)}
}
