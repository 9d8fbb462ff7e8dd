package analyzer

import "headroom/analyzer/internal/findings"

// examination is a cluster's findings, with the sweeps that some of them rest on.
type examination struct {
	report  *findings.Report
	outages *OutageResult
	drains  *DrainEachResult
	// warnings are those of the sweeps.
	warnings []Warning
}

// examine finds the faults of a session's cluster as it stands, and leaves it so.
// Losses and drains are about later, so they get a session of their own, and the answers that their commands give.
func examine(s *session) (*examination, error) {
	later, err := openForLater(s.ctx, s.snapshot, s.options)
	if err != nil {
		return nil, err
	}
	e := &examination{}
	if e.outages, err = outageOf(later, OutageOptions{}); err != nil {
		return nil, err
	}
	if e.drains, err = drainEachOf(later, DrainEachOptions{}); err != nil {
		return nil, err
	}
	e.warnings = later.warnings
	e.report = findings.Find(s.controlPlane(), later.controlPlane(), findings.Sweeps{
		NodeLosses: e.losses(later, "node"), ZoneLosses: e.losses(later, "zone"), Holds: e.holds(),
	})
	return e, s.ctx.Err()
}

func (e *examination) losses(s *session, by string) []findings.Loss {
	var losses []findings.Loss
	for i := range e.outages.Scenarios {
		if scenario := &e.outages.Scenarios[i]; scenario.By == by {
			losses = append(losses, findings.Loss{
				Name: scenario.Name, Pool: poolOf(s.cluster.Node(scenario.Nodes[0]).Object),
				Homeless: scenario.Pending - scenario.Pinned + scenario.Preempted, QuorumLost: scenario.QuorumLost,
			})
		}
	}
	return losses
}

func (e *examination) holds() []findings.Hold {
	var holds []findings.Hold
	for i := range e.drains.Scenarios {
		scenario := &e.drains.Scenarios[i]
		for at := range scenario.Setbacks {
			if setback := &scenario.Setbacks[at]; setback.Outcome == NeverEvicted && len(setback.UnverifiedBecause) == 0 {
				holds = append(holds, findings.Hold{
					Node: scenario.Name, Namespace: setback.Namespace, Pod: setback.Name, Pods: setback.Pods, Message: setback.Message,
				})
			}
		}
	}
	return holds
}
