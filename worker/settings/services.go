package settings

// Services are the settings of the actions that need no cluster, and of what is sent outward.
type Services struct {
	CustomActions []CustomAction `mapstructure:"custom-actions"`
}

// CustomAction is a program that runs the actions of one XML namespace.
type CustomAction struct {
	Namespace string `mapstructure:"namespace"`
}
