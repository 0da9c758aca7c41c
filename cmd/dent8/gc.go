package main

import (
	"runtime"
	"runtime/debug"
)

const (
	defaultGCPercent = 100
	// startupGCPercent raises the heap size of the first garbage collection from 4 MiB to 32 MiB. Most commands exit
	// before they allocate that much.
	startupGCPercent = 800
)

// delayFirstCollection sets startupGCPercent until the first garbage collection. A command that needs a larger heap
// continues with the default. It has no effect if GOGC specifies another value than the default.
func delayFirstCollection() {
	replaceGCPercent(defaultGCPercent, startupGCPercent)

	// The sentinel contains a pointer, because the runtime batches small pointer-free objects with live ones.
	sentinel := new(*byte)
	runtime.AddCleanup(sentinel, func(struct{}) { replaceGCPercent(startupGCPercent, defaultGCPercent) }, struct{}{})
}

// replaceGCPercent sets the garbage collection target to percent if it is currently expected.
func replaceGCPercent(expected, percent int) {
	previous := debug.SetGCPercent(percent)
	if previous != expected {
		debug.SetGCPercent(previous)
	}
}
