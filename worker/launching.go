package worker

import (
	"howdah/activities/action"
	"howdah/internal/launch"
	"howdah/internal/sharelib"
)

func (p *Process) launching() action.Launching {
	s := p.settings.Launcher
	return action.Launching{
		Runner: p.runners.at, Hadoop: p.runners.hadoop, Properties: s.PropertySet(),
		Sharelib:  sharelib.NewCatalog(p.site.Files, p.settings.Sharelib.Path, p.settings.Sharelib.MappingFile),
		Container: launch.Container{MemoryMB: s.MemoryMB, VCores: s.VCores, Queue: s.Queue, Priority: s.Priority},
	}
}
