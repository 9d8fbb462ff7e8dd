package findings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"headroom/internal/english"

	corev1 "k8s.io/api/core/v1"
)

// nearlySpent is the share of a quota past which a rollout's extra pods may not fit.
const nearlySpent = 0.9

// spentQuotas passes over a limit of zero, which forbids a kind on purpose, and the count of quotas themselves.
func spentQuotas(in *inspection) {
	for quota := range in.cluster.Quotas.All() {
		used := in.plane.QuotaUsed(quota)
		var spent []string
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			hard, taken := quota.Spec.Hard[name], used[name]
			if hard.Sign() <= 0 || strings.HasSuffix(string(name), string(corev1.ResourceQuotas)) {
				continue
			}
			// The margin keeps exactly 90% from rounding to just under it.
			if share := taken.AsApproximateFloat64()/hard.AsApproximateFloat64() + 1e-9; share >= nearlySpent {
				spent = append(spent, fmt.Sprintf("%d%% of %s (%s of %s)", int64(share*100), name, taken.String(), hard.String()))
			}
		}
		if len(spent) > 0 {
			in.report(Object{quota.Namespace, "ResourceQuota", quota.Name}, 0, "It has used %s, so a rollout or a scale-up may be refused.", english.Few(spent)).
				fix("Raise the quota, or lower what the namespace asks for.")
		}
	}
}
