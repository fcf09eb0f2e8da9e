package action

import (
	"context"

	"howdah/hpdl"
)

func (l *launching) distCp(ctx context.Context, body *hpdl.DistCp) error {
	const class = "org.apache.hadoop.tools.DistCp"
	l.conf.put(keyJavaMain, class)
	if err := l.gather(ctx, "distcp"); err != nil {
		return err
	}
	return l.runJava(program{class: class, args: values(body.Args), javaOpts: []string{body.JavaOpts.Value}, client: true, defaults: l.conf.withCredentials()})
}
