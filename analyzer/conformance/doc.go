// Package conformance holds the model against real Kubernetes. It has only tests.
//
// The live tests start a control plane on loopback, build a seeded random cluster, and record what the
// real programs do with it. They run only where HEADROOM_KUBE_BIN names the folder of those programs.
// The same comparisons replay the recordings in testdata/snapshots/recorded, and need nothing installed.
package conformance
