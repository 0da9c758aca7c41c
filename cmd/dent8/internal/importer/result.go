package importer

import (
	"fmt"
	"slices"

	"dent8/contentcheck"
	"dent8/firewall/capture"
	"dent8/internal/primitive"
)

// maxAttributions limits the number of distinct claimed sources in a result, because the file controls them.
const maxAttributions = 100

// A Result describes an import.
type Result struct {
	capture.Result
	File   string `json:"file"`
	DryRun bool   `json:"dry_run"`
	// Known counts the facts that the log has contained before, Stale those whose validity period is over, and Closed
	// those that the Rust log no longer believes. Total includes none of them.
	Known  int `json:"known"`
	Stale  int `json:"stale"`
	Closed int `json:"closed"`
	// Attributions map the claimed origins to the submitted ones.
	Attributions []Attribution `json:"attributions"`
}

// An Origin is a source and an authority.
type Origin struct {
	Source    string          `json:"source"`
	Authority primitive.Level `json:"authority"`
}

// An Attribution counts the facts that have the same claimed origin and the same submitted origin.
type Attribution struct {
	Claimed Origin `json:"claimed"`
	Written Origin `json:"written"`
	Count   int    `json:"count"`
}

// IsLowered reports whether the facts were submitted with less authority than they claimed.
func (a Attribution) IsLowered() bool {
	return a.Written.Authority < a.Claimed.Authority
}

func (r *Result) addAttribution(claimed, written Origin) {
	isPrintable := len(claimed.Source) <= primitive.MaxNameBytes && contentcheck.FindCredential(claimed.Source) == ""
	if !isPrintable || len(r.Attributions) >= maxAttributions {
		claimed.Source = "another source"
	}

	index := slices.IndexFunc(r.Attributions, func(a Attribution) bool {
		return a.Claimed == claimed && a.Written == written
	})
	if index < 0 {
		index = len(r.Attributions)
		r.Attributions = append(r.Attributions, Attribution{Claimed: claimed, Written: written})
	}
	r.Attributions[index].Count++
}

func (r *Result) formatSummary() string {
	verb := "imported"
	if r.DryRun {
		verb = "dry run, nothing written: would import"
	}
	summary := fmt.Sprintf("%s %d of %d: %d accepted, %d contested, %d rejected, %d invalid",
		verb, r.Accepted+r.Contested, r.Total, r.Accepted, r.Contested, r.Rejected, r.Invalid)
	if r.Total == 0 {
		summary = "nothing new to import"
	}

	if r.Known > 0 {
		summary += fmt.Sprintf("; %d already imported or stated here", r.Known)
	}
	if r.Stale > 0 {
		summary += fmt.Sprintf("; %d stale", r.Stale)
	}
	if r.Closed > 0 {
		summary += fmt.Sprintf("; %d no longer believed", r.Closed)
	}
	return summary
}
