package settings

// Scheduling are the settings of coordinators and bundles.
type Scheduling struct{}
