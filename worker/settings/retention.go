package settings

// Retention says for how many days a job that has ended is kept. Zero is for ever.
type Retention struct {
	WorkflowDays    uint16 `mapstructure:"workflow-days"`
	CoordinatorDays uint16 `mapstructure:"coordinator-days"`
	BundleDays      uint16 `mapstructure:"bundle-days"`
}
