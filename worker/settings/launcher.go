package settings

// Launchers are the settings of the actions that run in a launcher.
type Launchers struct{}
