package yarn

import (
	"context"

	"howdah/internal/hadoop/rpc"
)

// fairMasterShare is the Fair Scheduler's default for maxAMShare, which it does not report by RPC.
const fairMasterShare = 0.5

// QueueLimits is what one user can count on in a queue.
type QueueLimits struct {
	// MemoryMB is the queue's guaranteed capacity or, under the Fair Scheduler, its present fair
	// share, which is 0 while the queue is empty.
	MemoryMB int
	// MasterShare is the fraction of that which ApplicationMasters may take.
	MasterShare float64
}

// QueueLimits describes a queue, in its default node partition.
func (c *Client) QueueLimits(ctx context.Context, queue string) (QueueLimits, error) {
	reply, err := c.call(ctx, "getQueueInfo", rpc.Message{}.Text(1, queue))
	if err != nil {
		return QueueLimits{}, err
	}
	info := reply.Message(1)
	limits, fraction := QueueLimits{MasterShare: fairMasterShare}, info.Float(2)
	for _, partition := range info.Messages(12) {
		if partition.Text(1) == info.Text(9) {
			settings := partition.Message(2)
			limits, fraction = QueueLimits{MemoryMB: int(settings.Message(6).Int(1)), MasterShare: settings.Float(5)}, settings.Float(2)
		}
	}
	if limits.MemoryMB > 0 || info.Err() != nil {
		return limits, info.Err()
	}
	// The Fair Scheduler, and the Capacity Scheduler before 3.1, give only a fraction of the cluster.
	const running = 2
	nodes, err := c.call(ctx, "getClusterNodes", rpc.Message{}.Int(1, running))
	if err != nil {
		return QueueLimits{}, err
	}
	var total int64
	for _, node := range nodes.Messages(1) {
		total += node.Message(5).Int(1)
	}
	limits.MemoryMB = int(fraction * float64(total))
	return limits, nodes.Err()
}
