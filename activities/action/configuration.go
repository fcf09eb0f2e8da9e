package action

import (
	"context"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/job"
)

// forbiddenKeys would let an action act as someone else, or on a cluster other than the one that it names.
var forbiddenKeys = []string{app.UserName, "mapreduce.job.user.name", "fs.default.name", "yarn.resourcemanager.address"}

// configuration builds an action's stack: each job-xml file in turn, then the inline properties, into which
// config-default.xml and <global> were merged when the action was resolved.
func (a *Attempt) configuration(ctx context.Context, jobXML []hpdl.Text, inline hpdl.Configuration) (*props.Set, error) {
	var conf *props.Set
	for _, name := range jobXML {
		file, err := a.readJobXML(ctx, name.Value)
		if err != nil {
			return nil, fileFailure(ctx, "cannot read job-xml "+name.Value, err)
		}
		if err := checkKeys(file, "job-xml "+name.Value); err != nil {
			return nil, err
		}
		conf = file.Over(conf)
	}
	own := props.FromConfiguration(inline)
	return own.Over(conf), checkKeys(own, "the action's configuration")
}

func checkKeys(conf *props.Set, where string) error {
	for _, key := range forbiddenKeys {
		if conf.Has(key) {
			return job.Fail(job.ClassFailed, codeBadSetting, "%s sets %s, which an action may not; remove it", where, key)
		}
	}
	return nil
}

// readJobXML evaluates the file's expressions. As in Oozie, if any has a fault, the whole file is used as written.
func (a *Attempt) readJobXML(ctx context.Context, name string) (*props.Set, error) {
	path, err := a.App.Locate(name)
	if err != nil {
		return nil, err
	}
	src, err := a.App.Place.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	written, err := props.ParseUntrimmedXML(app.FileName(path), src)
	if err != nil {
		return nil, err
	}
	evaluated := new(props.Set)
	for key, text := range written.All() {
		var value string
		if key, err = a.Eval(hpdl.Text{Value: key, Pos: text.Pos}); err == nil {
			value, err = a.Eval(text)
		}
		if err != nil {
			a.Log.Warn("job-xml is used without evaluating any of its expressions", "cause", a.App.Masker().Text(err.Error()))
			return written, ctx.Err()
		}
		evaluated.Put(key, value)
	}
	return evaluated, nil
}
