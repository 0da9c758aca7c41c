package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func getGCPercent() uint64 {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

func TestFirstCollectionRestoresGCPercent(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(defaultGCPercent))
	runtime.GC() // completes any collection in progress

	delayFirstCollection()
	if percent := getGCPercent(); percent != startupGCPercent {
		t.Fatalf("GC percent = %d before the first collection, expected %d", percent, startupGCPercent)
	}

	runtime.GC()
	deadline := time.Now().Add(time.Minute)
	for getGCPercent() != defaultGCPercent {
		if time.Now().After(deadline) {
			t.Fatalf("GC percent = %d after the first collection, expected %d", getGCPercent(), defaultGCPercent)
		}
		time.Sleep(time.Millisecond)
	}
}

func TestCustomGCPercentIsKept(t *testing.T) {
	const customPercent = 50
	defer debug.SetGCPercent(debug.SetGCPercent(customPercent))

	replaceGCPercent(startupGCPercent, defaultGCPercent)
	if percent := getGCPercent(); percent != customPercent {
		t.Errorf("GC percent = %d, expected %d", percent, customPercent)
	}
}
