package worker

import "context"

// startServices sets up the actions that need no cluster, and the outbox.
func (p *Process) startServices(context.Context) error { return nil }
