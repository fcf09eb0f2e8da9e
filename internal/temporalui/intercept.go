package temporalui

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	commonpb "go.temporal.io/api/common/v1"
	failurepb "go.temporal.io/api/failure/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/proxy"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"howdah/internal/secret"
)

var readingVerbs = []string{"Count", "Describe", "Get", "List", "Query"}

// readOnly is what makes the UI safe for a browser session. The UI server's own check goes by fragments of the URL.
func readOnly(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	name := path.Base(method)
	if !slices.ContainsFunc(readingVerbs, func(verb string) bool { return strings.HasPrefix(name, verb) }) {
		return status.Errorf(codes.PermissionDenied, "%s is not allowed: this Web UI only reads; change jobs with howdah job", name)
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

// reveal decrypts and masks a reply. Doing it here, not at a codec endpoint, covers every part of every page,
// and lets no caller pair a payload with another workflow's Masker.
func (h *Handler) reveal(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if err := invoke(ctx, method, req, reply, conn, opts...); err != nil {
		return err
	}
	message := reply.(proto.Message)
	ctx = h.withMasker(ctx, req)
	err := proxy.VisitPayloads(ctx, message, proxy.VisitPayloadsOptions{
		SkipSearchAttributes: true,
		ContextHook: func(ctx context.Context, part proto.Message) (context.Context, error) {
			if listed, ok := part.(*workflowpb.WorkflowExecutionInfo); ok {
				return h.withMasker(ctx, listed), nil
			}
			return ctx, nil
		},
		Visitor: func(ctx *proxy.VisitPayloadsContext, payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
			shown := make([]*commonpb.Payload, len(payloads))
			for i, payload := range payloads {
				shown[i] = h.show(ctx, payload)
			}
			return shown, nil
		},
	})
	if err != nil {
		return err
	}
	if page, ok := reply.(interface{ GetHistory() *historypb.History }); ok {
		for _, event := range page.GetHistory().GetEvents() {
			labelLocalActivity(event)
		}
	}
	return proxy.VisitFailures(ctx, message, proxy.VisitFailuresOptions{
		Visitor: func(ctx *proxy.VisitFailuresContext, failure *failurepb.Failure) error {
			converter.DecodeCommonFailureAttributes(converter.GetDefaultDataConverter(), failure)
			failure.EncodedAttributes = nil
			failure.Message = maskerFrom(ctx).Text(failure.GetMessage())
			return nil
		},
	})
}

// show puts the reason in place of a payload that cannot be read, so that the rest of the page still appears.
func (h *Handler) show(ctx context.Context, payload *commonpb.Payload) *commonpb.Payload {
	opened, err := h.cfg.Codec.Decode(ctx, payload)
	if err != nil {
		opened, _ = converter.GetDefaultDataConverter().ToPayload("Cannot be shown: " + err.Error()) // Any string converts.
	}
	return &commonpb.Payload{Metadata: opened.GetMetadata(), Data: []byte(maskerFrom(ctx).Text(string(opened.GetData())))}
}

type maskerKey struct{}

// aboutWorkflow is a request to describe, query or list the history of a workflow, or an entry in a list of them.
type aboutWorkflow interface {
	GetExecution() *commonpb.WorkflowExecution
}

// withMasker notes which workflow a message is about. Its Masker is fetched once, and only if there is a payload.
func (h *Handler) withMasker(ctx context.Context, message any) context.Context {
	about, ok := message.(aboutWorkflow)
	if !ok {
		return ctx
	}
	return context.WithValue(ctx, maskerKey{}, sync.OnceValue(func() secret.Masker {
		return h.cfg.Masker(ctx, about.GetExecution().GetWorkflowId())
	}))
}

func maskerFrom(ctx context.Context) secret.Masker {
	if masker, ok := ctx.Value(maskerKey{}).(func() secret.Masker); ok {
		return masker()
	}
	return secret.Masker{}
}
