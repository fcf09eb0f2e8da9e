package oozie

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/client"
	"howdah/internal/filesystem"
	"howdah/internal/upload"
	"howdah/internal/wire"
)

func (c *call) configured() bool { return c.has("config") || c.has("define") }

// properties are the user's name, overridden by -config, overridden by -D.
func (c *call) properties() (*props.Set, error) {
	if !c.configured() {
		return nil, errors.New("configuration is not specified; give -config job.properties, or -D name=value")
	}
	set := new(props.Set)
	if c.has("config") {
		var err error
		if set, err = c.readConfig(c.get("config")); err != nil {
			return nil, err
		}
	}
	if err := c.connect(); err != nil {
		return nil, err
	}
	if !set.Has(app.UserName) {
		set.Put(app.UserName, c.jobUser())
	}
	for _, pair := range c.values["define"] {
		name, value := splitPair(pair)
		if strings.TrimSpace(name) == "" {
			return nil, errors.New("a -D has no name; write -D name=value")
		}
		set.Put(name, value)
	}
	return set.Trim(), nil
}

// splitPair reads a name alone as true, as Oozie does.
func splitPair(pair string) (name, value string) {
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		value = "true"
	}
	return name, value
}

func (c *call) readConfig(file string) (*props.Set, error) {
	src, err := c.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("configuration file [%s] not found", file)
	case err != nil:
		return nil, err
	case filepath.Ext(file) == ".properties":
		return props.ParseProperties(file, src)
	case filepath.Ext(file) == ".xml":
		return props.ParseXML(file, src)
	}
	return nil, fmt.Errorf("configuration file [%s] must be a '.properties' or a '.xml' file", file)
}

// carrying gives a request its body, and does the upload that must come before it. Each value keeps its file and line
// for Howdah's messages, in an element that Oozie ignores.
func (c *call) carrying(r client.Request, properties *props.Set) (_ client.Request, err error) {
	if r.Body, err = properties.XMLWithSources(); err == nil && c.has("upload") {
		err = c.upload(properties)
	}
	return r, err
}

func (c *call) upload(properties *props.Set) error {
	property := app.PathProperty(properties)
	value, _ := properties.Lookup(property)
	text, err := properties.Substitute(value)
	if err != nil {
		return err
	}
	path, err := filesystem.ParsePath(text)
	if err != nil || !path.IsAbs() || strings.Contains(text, "${") {
		return fmt.Errorf("-upload needs %s to be a full path, such as hdfs://namenode/user/me/app; it is %q", property, text)
	}
	site, err := c.Site()
	if err != nil {
		return err
	}
	if path = site.DefaultFS.Resolve(path); path.Scheme() == "" {
		return fmt.Errorf("-upload cannot tell which file system holds %s; begin %s with hdfs:// or file://", path, property)
	}
	// An interrupt lets the upload clear up after itself.
	ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	files, err := site.Files.For(ctx, c.jobUser(), path)
	if err != nil {
		return err
	}
	done, err := upload.Application(ctx, files, c.get("upload"), path, app.UsualFile(property))
	if err != nil {
		return fmt.Errorf("uploading %s: %w", c.get("upload"), err)
	}
	c.Say("uploaded %s to %s", c.get("upload"), done.Folder)
	if !done.Previous.IsZero() {
		c.Say("what was there before is now %s", done.Previous)
	}
	return nil
}

func (c *call) submit() error {
	properties, err := c.properties()
	if err != nil {
		return err
	}
	action, render := "", c.out.submitted
	if c.has("dryrun") {
		action, render = "dryrun", c.out.dryRun
	} else if c.has("run") {
		action = "start"
	}
	return c.send(post("v2/jobs", "action", action, "user", c.jobUser()), properties, render)
}

func (p *printer) submitted(id string) { p.line("job: " + id) }

// send submits a job.
func (c *call) send(r client.Request, properties *props.Set, render func(id string)) error {
	r, err := c.carrying(r, properties)
	if err != nil {
		return err
	}
	reply, raw, err := fetch[wire.Submitted](c, r)
	if err != nil {
		return err
	}
	c.Diagnose(reply.Warnings)
	c.present(raw, func() { render(string(reply.ID)) })
	return c.thenWatch(string(reply.ID))
}
