package settings

import (
	"fmt"
	"reflect"
	"slices"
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
	// ByType lies over Properties, for one type of action.
	ByType ByType `mapstructure:"by-type"`
	// SparkDefaults are Spark's own settings, which lie beneath an action's --conf.
	SparkDefaults []Property `mapstructure:"spark-defaults"`
}

// ByType has a field for each type of action that runs in a launcher, so that a misspelt type gets a warning.
type ByType struct {
	Distcp    []Property `mapstructure:"distcp"`
	Hive      []Property `mapstructure:"hive"`
	Hive2     []Property `mapstructure:"hive2"`
	Java      []Property `mapstructure:"java"`
	MapReduce []Property `mapstructure:"map-reduce"`
	Pig       []Property `mapstructure:"pig"`
	Shell     []Property `mapstructure:"shell"`
	Spark     []Property `mapstructure:"spark"`
	Sqoop     []Property `mapstructure:"sqoop"`
}

// All returns the properties of every type, by the name of its element.
func (b ByType) All() map[string][]Property {
	all := map[string][]Property{}
	for field, value := range reflect.ValueOf(b).Fields() {
		all[field.Tag.Get("mapstructure")] = value.Interface().([]Property)
	}
	return all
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
func (l Launcher) PropertySet() *props.Set { return setOf(l.Properties) }

// TypeSets returns all the properties of each type of action.
func (l Launcher) TypeSets() map[string]*props.Set {
	sets := map[string]*props.Set{}
	for name, own := range l.ByType.All() {
		sets[name] = setOf(slices.Concat(l.Properties, own))
	}
	return sets
}

// SparkSet returns SparkDefaults.
func (l Launcher) SparkSet() *props.Set { return setOf(l.SparkDefaults) }

func setOf(properties []Property) *props.Set {
	set := new(props.Set)
	for _, property := range properties {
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
