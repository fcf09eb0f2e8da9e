package settings

// Hadoop says which clusters there are.
type Hadoop struct {
	// Configurations are folders of site files, each as DIR or ADDRESS=DIR.
	Configurations []string `mapstructure:"configurations"`
}
