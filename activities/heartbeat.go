package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
)

// Heartbeats returns an interceptor that keeps every activity alive for as long as it runs. One that ends quickly sends none.
func Heartbeats() interceptor.WorkerInterceptor { return &heartbeats{} }

type heartbeats struct {
	interceptor.WorkerInterceptorBase
}

func (*heartbeats) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &beating{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type beating struct {
	interceptor.ActivityInboundInterceptorBase
}

func (b *beating) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	if timeout := activity.GetInfo(ctx).HeartbeatTimeout; timeout > 0 {
		beats, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			for tick := time.Tick(timeout / 3); ; {
				select {
				case <-tick:
					activity.RecordHeartbeat(ctx)
				case <-beats.Done():
					return
				}
			}
		}()
	}
	result, err := b.Next.ExecuteActivity(ctx, in)
	if err != nil && ctx.Err() != nil && !temporal.IsCanceledError(context.Cause(ctx)) {
		// It was given up, or its worker is stopping. Neither is worth a line in the log.
		err = temporal.NewApplicationErrorWithOptions(err.Error(), "interrupted", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	return result, err
}
