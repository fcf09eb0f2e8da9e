package settings

// Scheduling are the settings of coordinators and bundles.
type Scheduling struct {
	Datasets Datasets `mapstructure:"datasets"`
}

// Datasets are the settings of the watcher that looks for awaited data.
type Datasets struct {
	// ChecksPerSecond is how many calls a second each file system gets at most.
	ChecksPerSecond uint `mapstructure:"checks-per-second" default:"400"`
}
