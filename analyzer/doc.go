// Package analyzer answers capacity and what-if questions about a snapshot of a Kubernetes cluster.
//
// Each question, such as [Capacity], [Place], [Drain] or [Audit], is a function of a [loader.Snapshot] and some options.
// It returns a plain [Result], whose JSON form is what the command prints. A question does no I/O and leaves the
// snapshot as it was, so several may run on one snapshot at once.
//
// An answer about a change has a [Judgement]: a verdict, and whether the snapshot can show it. Check both, because a
// verdict that is not verified rests on something that the snapshot lacks or that the model does not cover.
// An error means that there is no answer; a change that would fail is a verdict.
//
// Amounts are integers: millicores for cpu, bytes for memory and storage, and otherwise a count.
package analyzer
