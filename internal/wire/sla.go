package wire

// SLAs is the reply of /v2/sla.
type SLAs struct {
	List []SLA `json:"slaSummaryList"`
}

// SLA is the summary of one SLA. A time is null, milliseconds since 1970, or text if the request names a zone.
// A duration is in milliseconds or -1, and a delay in whole minutes.
type SLA struct {
	ID       string `json:"id"`
	ParentID string `json:"parentId,omitempty"`
	AppName  string `json:"appName"`
	AppType  string `json:"appType"`
	User     string `json:"user"`

	NominalTime      any    `json:"nominalTime"`
	ExpectedStart    any    `json:"expectedStart"`
	ActualStart      any    `json:"actualStart"`
	StartDelay       *int64 `json:"startDelay,omitempty"`
	ExpectedEnd      any    `json:"expectedEnd"`
	ActualEnd        any    `json:"actualEnd"`
	EndDelay         *int64 `json:"endDelay,omitempty"`
	ExpectedDuration int64  `json:"expectedDuration"`
	ActualDuration   int64  `json:"actualDuration"`
	DurationDelay    *int64 `json:"durationDelay,omitempty"`

	JobStatus    string `json:"jobStatus"`
	SLAStatus    string `json:"slaStatus"`
	EventStatus  string `json:"eventStatus"`
	AlertStatus  string `json:"slaAlertStatus"`
	LastModified any    `json:"lastModified"`
}
