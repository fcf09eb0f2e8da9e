package action

import (
	"context"

	"howdah/hpdl"
)

const keyJavaMain = "oozie.action.java.main"

func (l *launching) java(ctx context.Context, body *hpdl.Java) error {
	l.conf.putDefault(keyJavaMain, body.MainClass.Value)
	if err := l.gather(ctx, ""); err != nil {
		return err
	}
	return l.runJava(program{
		class: l.conf.Get(keyJavaMain), args: values(body.Args), javaOpts: values(body.JavaOpts),
		// A main class that starts Spark reads its settings from system properties.
		flags: []string{"-Dspark.yarn.tags=" + l.conf.Get(keyJobTags)},
	})
}
