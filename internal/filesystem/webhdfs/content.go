package webhdfs

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"howdah/internal/filesystem/hdfs/namespace"
)

func (n *nameNode) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	response, err := n.send(ctx, http.MethodGet, name, url.Values{"op": {"OPEN"}})
	if err == nil && response.StatusCode == http.StatusTemporaryRedirect {
		response, err = n.follow(ctx, response, nil)
	}
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Create makes the file empty, and the first Write replaces it: a DataNode tells whether it could
// create a file only after it has taken all the content.
func (n *nameNode) Create(ctx context.Context, name string, permission namespace.Permission, overwrite bool) (io.WriteCloser, error) {
	upload := func(overwrite bool, content io.Reader) error {
		query := withPermission("CREATE", permission)
		query.Set("overwrite", strconv.FormatBool(overwrite))
		response, err := n.send(ctx, http.MethodPut, name, query)
		if err == nil {
			response, err = n.follow(ctx, response, content)
		}
		if err != nil {
			return err
		}
		return decode(response, nil)
	}
	if err := upload(overwrite, nil); err != nil {
		return nil, err
	}
	return &writer{upload: func(content io.Reader) error { return upload(true, content) }}, nil
}

// writer streams what it is given into one upload.
type writer struct {
	upload func(io.Reader) error
	pipe   *io.PipeWriter
	// result waits for the upload to end.
	result func() error
	closed bool
}

func (w *writer) Write(b []byte) (int, error) {
	if w.closed {
		return 0, fs.ErrClosed
	}
	if w.pipe == nil {
		w.begin()
	}
	n, err := w.pipe.Write(b)
	if err != nil {
		return n, cmp.Or(w.result(), err)
	}
	return n, nil
}

func (w *writer) begin() {
	content, pipe := io.Pipe()
	ended := make(chan error, 1)
	w.pipe, w.result = pipe, sync.OnceValue(func() error { return <-ended })
	go func() {
		ended <- w.upload(content)
		_ = content.Close() // It cannot fail.
	}()
}

func (w *writer) Close() error {
	if w.closed {
		return fs.ErrClosed
	}
	if w.closed = true; w.pipe == nil {
		return nil
	}
	return cmp.Or(w.pipe.Close(), w.result())
}
