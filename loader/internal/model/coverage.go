package model

import "time"

// Coverage says where a snapshot came from and what it is known to lack.
type Coverage struct {
	Sources []Source
	// TakenAt is the latest time that the snapshot itself records; it is zero where there is none.
	TakenAt time.Time
	// Kubernetes is the control plane's version, such as "v1.34.3", or the newest kubelet's in its place.
	Kubernetes string
	// Partial is true where pods are known or likely to be missing.
	Partial bool
	// MissingPods is a lower bound on how many; it is 0 where no evidence gives a number.
	MissingPods int
	Gaps        []Gap
}

// Source is one input, by its base name, and the layout that it was recognised as.
type Source struct {
	Name   string
	Layout string
}

// Gap is one thing that the reader of a report must know about the snapshot.
type Gap struct {
	// Code is stable, such as "missing-pods".
	Code string
	// Message is one or more whole sentences.
	Message string
	// Remedy is the command that supplies what is missing, if there is one.
	Remedy string
}
