package worker

import (
	"howdah/activities/action"
	"howdah/internal/launch"
)

func (p *Process) launching() action.Launching {
	s := p.settings.Launcher
	return action.Launching{
		Runner: p.runners.at, Hadoop: p.runners.hadoop, Properties: s.PropertySet(),
		ByType: s.TypeSets(), SparkDefaults: s.SparkSet(),
		Sharelib:  p.sharelib,
		Container: launch.Container{MemoryMB: s.MemoryMB, VCores: s.VCores, Queue: s.Queue, Priority: s.Priority},
	}
}
