package settings

import (
	"fmt"
	"strings"

	"howdah/hpdl/props"
)

// Launchers are the settings of the actions that run in a launcher.
type Launchers struct {
	Launcher Launcher `mapstructure:"launcher"`
	Sharelib Sharelib `mapstructure:"sharelib"`
}

// Launcher holds the defaults for actions that do not say.
type Launcher struct {
	MemoryMB int    `mapstructure:"memory-mb" default:"2048"`
	VCores   int    `mapstructure:"vcores" default:"1"`
	Queue    string `mapstructure:"queue" default:"default"`
	Priority int    `mapstructure:"priority"`
	// Properties lie beneath every launcher action's configuration.
	Properties []Property `mapstructure:"properties"`
}

// Property is written NAME=value, since a map's keys would lose their case.
type Property struct{ Name, Value string }

// UnmarshalText reads NAME=value.
func (p *Property) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), "=")
	if p.Name, p.Value = strings.TrimSpace(name), value; !found || p.Name == "" {
		return fmt.Errorf("%q is not NAME=value", text)
	}
	return nil
}

// PropertySet returns the properties. Of two with one name the later wins.
func (l Launcher) PropertySet() *props.Set {
	set := new(props.Set)
	for _, property := range l.Properties {
		set.Put(property.Name, property.Value)
	}
	return set
}

// Sharelib says where the libraries for Hive, Spark and the rest are.
type Sharelib struct {
	// Path is /user/USER/share/lib if it is empty, with the server's account as USER.
	Path string `mapstructure:"path"`
	// MappingFile lists each library's paths, in place of the folders under Path.
	MappingFile string `mapstructure:"mapping-file"`
}
