package rest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestRepliesFitTheServedDescription(t *testing.T) {
	t.Parallel()
	s := server{harness.StartServer(t, ""), t}
	spec, err := openapi3.NewLoader().LoadFromData([]byte(s.call(http.MethodGet, "openapi.yaml")))
	require.NoError(t, err)
	bundle, _ := s.runScheduled("bundle")
	coordinator := string(decode[wire.Bundle](t, s.show(bundle, "info")).Coordinators[0].ID)
	workflow := *decode[wire.CoordinatorAction](t, s.call(http.MethodGet, "v2/job/"+coordinator+"@1")).ExternalID

	fits := func(method, resource string, query ...string) {
		path := "/{version}/" + resource
		if strings.HasPrefix(resource, "job/") {
			path = "/{version}/job/{id}"
		}
		schema := spec.Paths.Value(path).GetOperation(method).Responses.Status(http.StatusOK).Value.Content.Get("application/json").Schema.Value
		assert.NoError(t, schema.VisitJSON(decode[any](t, s.call(method, "v2/"+resource, query...))), "%s %s %v", method, resource, query)
	}
	for id, shows := range map[string]string{
		workflow: "info status progress why", workflow + "@a": "info retries", string(bundle): "info summary",
		coordinator: "info summary", coordinator + "@1": "info",
	} {
		for show := range strings.FieldsSeq(shows) {
			fits(http.MethodGet, "job/"+id, "show", show, "len", "10")
		}
	}
	fits(http.MethodGet, "job/"+coordinator, "show", "allruns", "type", "action", "scope", "1")
	fits(http.MethodPut, "job/"+workflow, "action", "resume")
	fits(http.MethodPut, "job/"+coordinator, "action", "coord-rerun-dryrun", "type", "action", "scope", "1")
	for _, kind := range []string{"wf", "coord", "bundle"} {
		fits(http.MethodGet, "jobs", "jobtype", kind)
		fits(http.MethodPut, "jobs", "jobtype", kind, "action", "resume", "filter", "status=SUCCEEDED")
	}
	fits(http.MethodGet, "jobs", "bulk", "bundle=both;actionstatus=SUCCEEDED")
	fits(http.MethodPut, "admin/purge", "wf", "30")
	for path, item := range spec.Paths.Map() {
		// With no broker, jmsinfo is refused.
		if resource, admin := strings.CutPrefix(path, "/{version}/admin/"); admin && item.Get != nil && resource != "jmsinfo" {
			fits(http.MethodGet, "admin/"+resource)
		}
	}
}
