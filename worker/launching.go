package worker

import "howdah/activities/action"

func (p *Process) launching() action.Launching { return action.Launching{Runner: p.runners.at} }
