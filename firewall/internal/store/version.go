package store

import (
	"maps"
	"slices"

	"dent8/internal/primitive"
)

// GetVersion returns a hash that changes whenever a write or a fetch changes the log. It opens no index.
func (s *Store) GetVersion() (primitive.Hash, error) {
	localTip, err := s.ws.Repo.ReadRef(Ref)
	if err != nil {
		return primitive.Hash{}, err
	}
	trackingTips, err := s.ws.Repo.ListRefs(TrackingRefPrefix)
	if err != nil {
		return primitive.Hash{}, err
	}

	tips := []string{string(localTip)}
	for _, tip := range slices.Sorted(maps.Values(trackingTips)) {
		tips = append(tips, string(tip))
	}
	return primitive.Sum(tips...), nil
}
