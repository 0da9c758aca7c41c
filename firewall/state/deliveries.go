package state

import (
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

const (
	// Deliveries is a directory with one file of JSON lines for each day on which a hook gave an agent context.
	Deliveries = "deliveries"
	// DeliveryRetention is the age at which a day's file is deleted.
	DeliveryRetention = 180 * 24 * time.Hour
)

// A Delivery is the context that one hook added to an agent session. It contains no text.
type Delivery struct {
	At primitive.Time `json:"at"`
	// Session is a hash that identifies the agent session.
	Session   string           `json:"session"`
	ByteCount int              `json:"bytes"`
	FactIDs   []primitive.Hash `json:"facts,omitempty"`
}

func formatDeliveryFileName(t time.Time) string { return t.UTC().Format(time.DateOnly) + ".jsonl" }

// AppendDelivery records delivery with one append, so it needs no lock. The first of a day deletes the expired files.
func (d Dir) AppendDelivery(delivery Delivery) error {
	line, err := json.Marshal(delivery)
	if err != nil {
		return err
	}

	deliveredAt := time.UnixMilli(int64(delivery.At))
	name := Deliveries + "/" + formatDeliveryFileName(deliveredAt)
	if !fsutil.Exists(d.Path(name)) {
		if err := errors.Join(d.CreateParents(name), d.removeExpiredDeliveries(deliveredAt)); err != nil {
			return err
		}
	}

	file, err := os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, d.repo.AdjustSharedMode(0o644))
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

func (d Dir) removeExpiredDeliveries(now time.Time) error {
	oldestName := formatDeliveryFileName(now.Add(-DeliveryRetention))
	entries, err := os.ReadDir(d.Path(Deliveries))
	for _, entry := range entries {
		if entry.Name() < oldestName {
			err = errors.Join(err, d.Remove(Deliveries+"/"+entry.Name()))
		}
	}
	return err
}

// ListDeliveries returns the deliveries at or after since, oldest day first. It skips a line that a crash truncated.
func (d Dir) ListDeliveries(since primitive.Time) ([]Delivery, error) {
	entries, err := os.ReadDir(d.Path(Deliveries))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	var deliveries []Delivery
	for _, entry := range entries {
		content, err := d.Read(Deliveries + "/" + entry.Name())
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(content) {
			var delivery Delivery
			if json.Unmarshal([]byte(line), &delivery) == nil && delivery.At >= since {
				deliveries = append(deliveries, delivery)
			}
		}
	}
	return deliveries, nil
}

// FactUsage summarizes the deliveries of one fact.
type FactUsage struct {
	DeliveryCount   int            `json:"deliveries"`
	LastDeliveredAt primitive.Time `json:"last_delivered_at,omitzero"`
}

// SummarizeUsage returns the usage of each fact in deliveries.
func SummarizeUsage(deliveries []Delivery) map[primitive.Hash]FactUsage {
	usageByID := map[primitive.Hash]FactUsage{}
	for _, delivery := range deliveries {
		for _, id := range delivery.FactIDs {
			usage := usageByID[id]
			usage.DeliveryCount++
			usage.LastDeliveredAt = max(usage.LastDeliveredAt, delivery.At)
			usageByID[id] = usage
		}
	}
	return usageByID
}
