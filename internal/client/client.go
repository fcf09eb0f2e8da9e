// Package client calls a Howdah server's REST API.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/wire"
)

// Client calls one server. A refusal is a *wire.Error.
type Client struct {
	// URL ends in /oozie.
	URL string
	// Token is empty for a server that needs none.
	Token string
	// User is sent as user.name, unless it is empty.
	User string
}

// transport keeps connections for a follower of many sub-workflows, and never hands the token to a proxy.
var transport = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Submit submits a job, and starts it if asked to. The properties keep their files and lines, for the server's messages.
func (c Client) Submit(ctx context.Context, properties *props.Set, start bool) (wire.Submitted, error) {
	query := url.Values{}
	if start {
		query.Set("action", "start")
	}
	return call[wire.Submitted](ctx, c, http.MethodPost, "jobs", query, properties)
}

// Rerun runs an ended job again.
func (c Client) Rerun(ctx context.Context, id job.ID, properties *props.Set) (wire.Submitted, error) {
	return call[wire.Submitted](ctx, c, http.MethodPut, jobPath(id), url.Values{"action": {"rerun"}}, properties)
}

// Command starts, suspends, resumes or kills a job.
func (c Client) Command(ctx context.Context, id job.ID, command job.Command) (job.Effect, error) {
	return call[job.Effect](ctx, c, http.MethodPut, jobPath(id), url.Values{"action": {string(command)}}, nil)
}

// Workflow returns a job in Oozie's form.
func (c Client) Workflow(ctx context.Context, id job.ID) (wire.Workflow, error) {
	return call[wire.Workflow](ctx, c, http.MethodGet, jobPath(id), url.Values{}, nil)
}

// Progress waits a while for the job to pass a version, which is -1 at first. With conf it returns resolved actions too.
func (c Client) Progress(ctx context.Context, id job.ID, since int64, conf bool) (wire.Progress, error) {
	query := url.Values{"show": {"progress"}, "since": {strconv.FormatInt(since, 10)}, "conf": {strconv.FormatBool(conf)}}
	return call[wire.Progress](ctx, c, http.MethodGet, jobPath(id), query, nil)
}

// Why explains a job.
func (c Client) Why(ctx context.Context, id job.ID) (wire.Explanation, error) {
	return call[wire.Explanation](ctx, c, http.MethodGet, jobPath(id), url.Values{"show": {"why"}}, nil)
}

// LoginLink returns a URL that logs one browser in to the server.
func (c Client) LoginLink(ctx context.Context, next string) (string, error) {
	var reply struct{ Path string }
	origin := strings.TrimSuffix(c.URL, "/oozie")
	err := c.do(ctx, http.MethodPost, origin+"/login/link", url.Values{"next": {next}}, "", &reply)
	return origin + reply.Path, err
}

func jobPath(id job.ID) string { return "job/" + url.PathEscape(string(id)) }

func call[Reply any](ctx context.Context, c Client, method, path string, query url.Values, properties *props.Set) (reply Reply, err error) {
	var body string
	if properties != nil {
		if body, err = properties.XMLWithSources(); err != nil {
			return reply, err
		}
	}
	err = c.do(ctx, method, c.URL+"/v2/"+path, query, body, &reply)
	return reply, err
}

func (c Client) do(ctx context.Context, method, address string, query url.Values, body string, reply any) error {
	if c.User != "" {
		query.Set("user.name", c.User)
	}
	request, err := http.NewRequestWithContext(ctx, method, address+"?"+query.Encode(), strings.NewReader(body))
	if err != nil {
		return err
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/xml;charset=UTF-8")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := transport.Do(request)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return json.Unmarshal(content, reply)
	}
	refusal := &wire.Error{Status: response.StatusCode}
	if json.Unmarshal(content, refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s", c.URL, response.Status)
	}
	return refusal
}
