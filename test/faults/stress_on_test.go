//go:build unix && stress

package faults

const isStressRun = true
