package yarn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"howdah/internal/hadoop/rpc"
)

// MaxLogTail is the most bytes of a log that ReadLog returns.
const MaxLogTail = 64 << 20

// maxWebText bounds a NodeManager's other replies, and the text around a log.
const maxWebText = 1 << 20

var web = &http.Client{Timeout: time.Minute}

// Container is a container on its NodeManager.
type Container struct {
	ID string `json:"id"`
	// Node is the NodeManager's web address, such as http://node7:8042.
	Node string `json:"node"`
}

// Containers lists those that an application now has.
func (c *Client) Containers(ctx context.Context, application Report) ([]Container, error) {
	if application.attempt < 1 {
		return nil, nil
	}
	reply, err := c.call(ctx, "getContainers", rpc.Message{}.Bytes(1, rpc.Message{}.Bytes(1, application.ID.encode()).Int(2, int64(application.attempt))))
	if err != nil {
		return nil, err
	}
	var containers []Container
	for _, each := range reply.Messages(1) {
		containers = append(containers, Container{ID: containerID(application.ID, application.attempt, each.Message(1).Int(3)), Node: each.Text(11)})
	}
	return containers, reply.Err()
}

// containerID spells an id. The number's upper 24 bits count the ResourceManager's restarts.
func containerID(application ApplicationID, attempt int32, number int64) string {
	epoch := ""
	if restarts := number >> 40; restarts > 0 {
		epoch = fmt.Sprintf("e%02d_", restarts)
	}
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, application.Cluster, application.Number, attempt, number&(1<<40-1))
}

// LogURL locates one of the container's logs while it runs and after. Once logs are aggregated,
// the NodeManager redirects to yarn.log.server.web-service.url.
func (c Container) LogURL(file string) string {
	return c.Node + "/ws/v1/node/containerlogs/" + c.ID + "/" + file
}

// Alive asks the NodeManager whether it still has the container's processes to look after.
func (c Container) Alive(ctx context.Context, user string) (bool, error) {
	body, err := get(ctx, c.Node+"/ws/v1/node/containers/"+c.ID, user, nil, maxWebText)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var reply struct{ Container struct{ State string } }
	if err := json.Unmarshal(body, &reply); err != nil || reply.Container.State == "" {
		return false, fmt.Errorf("%s did not give the state of %s", c.Node, c.ID)
	}
	return reply.Container.State != "DONE", nil
}

// ReadLog returns the last limit bytes of the log at a LogURL, or ErrNotFound.
func ReadLog(ctx context.Context, logURL, user string, limit int64) ([]byte, error) {
	if limit < 1 || limit > MaxLogTail {
		return nil, fmt.Errorf("between 1 byte and %d MiB of a log can be read at once, not %d bytes", MaxLogTail>>20, limit)
	}
	body, err := get(ctx, logURL, user, map[string]string{"size": fmt.Sprint(-limit)}, limit+maxWebText)
	if err != nil {
		return nil, err
	}
	return unwrapLog(body)
}

// unwrapLog drops the header and footer that the server puts around a log.
func unwrapLog(body []byte) ([]byte, error) {
	_, content, ok := bytes.Cut(body, []byte("\nLogContents:\n"))
	if !ok {
		return nil, fmt.Errorf("the log was %w: %.200s", ErrNotFound, bytes.TrimSpace(body))
	}
	if end := bytes.LastIndex(content, []byte("End of LogType:")); end >= 0 {
		content = content[:end]
	}
	return content, nil
}

func get(ctx context.Context, url, user string, parameters map[string]string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	query := request.URL.Query()
	query.Set("user.name", user)
	for name, value := range parameters {
		query.Set(name, value)
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json, text/plain")
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	switch response.StatusCode {
	case http.StatusOK:
		return body, nil
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", url, ErrNotFound)
	}
	return nil, fmt.Errorf("%s: %s: %.200s", url, response.Status, body)
}
