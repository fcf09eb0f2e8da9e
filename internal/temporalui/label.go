package temporalui

import (
	"encoding/json"

	historypb "go.temporal.io/api/history/v1"
)

// labelLocalActivity adds the Summary of a decoded local activity to its type. The UI's timeline shows both for
// an activity, but only the type for a local one. Any other event is left alone.
func labelLocalActivity(event *historypb.HistoryEvent) {
	marker := event.GetMarkerRecordedEventAttributes()
	payloads := marker.GetDetails()["data"].GetPayloads()
	if marker.GetMarkerName() != "LocalActivity" || len(payloads) != 1 {
		return
	}
	var summary string
	var fields map[string]any
	if json.Unmarshal(event.GetUserMetadata().GetSummary().GetData(), &summary) != nil || json.Unmarshal(payloads[0].GetData(), &fields) != nil {
		return
	}
	if activityType, ok := fields["ActivityType"].(string); ok {
		fields["ActivityType"] = activityType + " • " + summary
		payloads[0].Data, _ = json.Marshal(fields) // It came from JSON.
	}
}
