package quarantine

import (
	"fmt"
	"strconv"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/fact"
	"dent8/firewall/state"
	"dent8/internal/primitive"
)

// A Status is the outcome of a quarantine check.
type Status struct {
	// Reason is why agents may not see the event's text, or "".
	Reason string
	// Flag is why this clone's scanner flags the event, or "". It is empty if Reason is set.
	Flag string
}

// IsQuarantined reports whether agents may not see the event's text.
func (s Status) IsQuarantined() bool { return s.Reason != "" }

// IsClean reports whether the event is neither quarantined nor flagged.
func (s Status) IsClean() bool { return s == Status{} }

// A verdictKey includes the scanner, so that the verdict of a lenient scanner does not apply to a strict one.
type verdictKey struct {
	scannerID string
	eventHash primitive.Hash
}

// Verdicts are the cached results of this clone's scanners for facts that other clones wrote. The zero value has no
// scanners, and quarantines only credentials.
type Verdicts struct {
	scanners []*contentcheck.Scanner
	// scannerIDs has one more element than scanners if the user's scanner is inaccessible.
	scannerIDs []string
	originKey  OriginKey
	results    map[verdictKey]contentcheck.Result
	// pending contains the facts that Check quarantined only because they are not scanned yet, by event hash.
	pending map[primitive.Hash]*fact.Event
}

// LoadVerdicts calls [Filter.RecordUserScanner] and [Filter.InspectVerdicts].
func (f *Filter) LoadVerdicts() (*Verdicts, error) {
	f.RecordUserScanner()
	return f.InspectVerdicts()
}

// InspectVerdicts reads the verdict cache, if there are scanners. It writes nothing.
func (f *Filter) InspectVerdicts() (*Verdicts, error) {
	loaded := f.loadConfiguration()
	if loaded.err != nil {
		return nil, loaded.err
	}

	verdicts := &Verdicts{
		scanners:   loaded.scanners,
		scannerIDs: contentcheck.ListIDs(loaded.scanners),
		pending:    map[primitive.Hash]*fact.Event{},
	}
	if loaded.inaccessible != nil {
		verdicts.scannerIDs = append(verdicts.scannerIDs, loaded.inaccessible.scannerID)
	}
	if !verdicts.HasScanner() {
		return verdicts, nil
	}

	var err error
	verdicts.originKey, err = ReadOriginKey(f.ws.State)
	if err != nil {
		return nil, err
	}
	content, err := f.ws.State.Read(state.Verdicts)
	verdicts.results = parseVerdicts(content)

	// Any cached rejection could be that of an unknown scanner.
	isScannerUnknown := loaded.inaccessible != nil && loaded.inaccessible.scannerID == unknownScannerID
	if isScannerUnknown && content != "" {
		return nil, loaded.inaccessible
	}
	return verdicts, err
}

// HasScanner reports whether any scanner is configured.
func (v *Verdicts) HasScanner() bool { return len(v.scannerIDs) > 0 }

// HasPending reports whether [Verdicts.Check] has found facts for [Filter.ScanPending].
func (v *Verdicts) HasPending() bool { return len(v.pending) > 0 }

// Check returns the status of event according to the credential guard and the scanners. It schedules a fact that is
// not scanned yet for [Filter.ScanPending].
func (v *Verdicts) Check(event *fact.Event) Status {
	status, needsScan := v.lookUp(event)
	if needsScan && event.Op.CreatesFact() {
		v.pending[event.Hash] = event
	}
	return status
}

func (v *Verdicts) lookUp(event *fact.Event) (status Status, needsScan bool) {
	if event.Credential != "" {
		return Status{Reason: "it contains " + event.Credential}, false
	}

	for index, scannerID := range v.scannerIDs {
		outcome, isScanned := v.results[verdictKey{scannerID: scannerID, eventHash: event.Hash}]
		switch {
		case outcome.Verdict == contentcheck.Taint:
			status.Flag = outcome.Reason
			if status.Flag == "" {
				status.Flag = "no reason given"
			}
		case outcome.Verdict == contentcheck.Reject && outcome.Failed:
			return Status{Reason: "this clone's scanner failed on it"}, false
		case outcome.Verdict == contentcheck.Reject:
			return Status{Reason: "this clone's scanner rejected it"}, false
		case !isScanned && !v.originKey.IsLocal(event):
			canScan := index < len(v.scanners)
			return Status{Reason: "this clone's scanner has not passed it yet"}, canScan
		}
	}
	return status, false
}

func formatVerdict(k verdictKey, outcome contentcheck.Result) string {
	return fmt.Sprintf("%s %s %s %s\n", k.scannerID, k.eventHash, outcome.Verdict, strconv.Quote(outcome.Reason))
}

// parseVerdicts skips invalid lines, which leaves their facts quarantined.
func parseVerdicts(content string) map[verdictKey]contentcheck.Result {
	results := map[verdictKey]contentcheck.Result{}
	for line := range strings.Lines(content) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(fields) != 4 {
			continue
		}

		k := verdictKey{scannerID: fields[0]}
		if k.eventHash.UnmarshalText([]byte(fields[1])) != nil {
			continue
		}
		reason, _ := strconv.Unquote(fields[3])
		switch verdict := contentcheck.Verdict(fields[2]); verdict {
		case contentcheck.Allow, contentcheck.Taint, contentcheck.Reject:
			results[k] = contentcheck.Result{Verdict: verdict, Reason: reason}
		}
	}
	return results
}
