package hpdl_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

// summary lists the fields of a model that are set, without their positions.
func summary(model any) string { return summaryOf(reflect.ValueOf(model)) }

func summaryOf(v reflect.Value) string {
	var parts []string
	switch v = reflect.Indirect(v); {
	case v.Type() == reflect.TypeFor[hpdl.Text]():
		return "'" + v.Interface().(hpdl.Text).Value + "'"
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, summaryOf(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Pos" && !value.IsZero() {
				parts = append(parts, field.Name+":"+summaryOf(value))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

// leaves writes an element for each name, which holds the name between spaces.
func leaves(names string) string {
	var xml strings.Builder
	for name := range strings.FieldsSeq(names) {
		fmt.Fprintf(&xml, "<%s> %s </%s>", name, name, name)
	}
	return xml.String()
}

func TestParseAction(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"shell", leaves("job-tracker name-node job-xml exec argument env-var file archive") +
			`<prepare><delete path=" /d "/></prepare><launcher><env>A=1</env></launcher><capture-output/>`,
			`{Launch:{ResourceManager:'job-tracker' NameNode:'name-node' Prepare:[{Op:delete Path:'/d' SkipTrash:true}] JobXML:['job-xml'] ` +
				`Configuration:[{Name:'oozie.launcher.env' Value:'A=1'}] Files:['file'] Archives:['archive'] CaptureOutput:true} ` +
				`Exec:'exec' Arguments:['argument'] EnvVars:['env-var']}`},
		{"fs", leaves("name-node") + `<delete path="d" skip-trash="false"/><mkdir path="m"/><move source=" s" target="t "/>
			<chmod path="c" permissions="755"><recursive/></chmod><chgrp path="g" group="x" dir-files="no"/><touchz path="z"/><setrep path="r" replication-factor="2"/>`,
			`{NameNode:'name-node' Commands:[{Op:delete Path:'d'} {Op:mkdir Path:'m'} {Op:move Path:'s' Target:'t'} ` +
				`{Op:chmod Path:'c' Permissions:'755' DirFiles:true Recursive:true} {Op:chgrp Path:'g' Group:'x'} {Op:touchz Path:'z'} ` +
				`{Op:setrep Path:'r' ReplicationFactor:'2'}]}`},
		{"sub-workflow", leaves("app-path propagate-configuration") + config("k", "v"),
			`{AppPath:'app-path' PropagateConfiguration:true Configuration:[{Name:'k' Value:'v'}]}`},
		{"java", leaves("main-class java-opt java-opt arg"), `{MainClass:'main-class' JavaOpts:['java-opt' 'java-opt'] Args:['arg']}`},
		{"map-reduce", "<streaming>" + leaves("mapper reducer record-reader record-reader-mapping env") + "</streaming>" + leaves("config-class"),
			`{Streaming:{Mapper:'mapper' Reducer:'reducer' RecordReader:'record-reader' RecordReaderMappings:['record-reader-mapping'] Env:['env']} ConfigClass:'config-class'}`},
		{"map-reduce", "<pipes>" + leaves("map reduce inputformat partitioner writer program") + "</pipes>",
			`{Pipes:{Map:'map' Reduce:'reduce' InputFormat:'inputformat' Partitioner:'partitioner' Writer:'writer' Program:'program'}}`},
		{"pig", leaves("script param argument"), `{Script:'script' Params:['param'] Arguments:['argument']}`},
		{"hive", leaves("query param argument"), `{Query:' query ' Params:['param'] Arguments:['argument']}`},
		{"hive2", leaves("jdbc-url password script"), `{JDBCURL:'jdbc-url' Password:'password' Script:'script'}`},
		{"spark", leaves("master mode name class jar spark-opts arg"),
			`{Master:'master' Mode:'mode' Name:'name' Class:'class' Jar:'jar' SparkOpts:'spark-opts' Args:['arg']}`},
		{"sqoop", leaves("command"), `{Command:'command'}`},
		{"distcp", leaves("java-opts arg"), `{JavaOpts:'java-opts' Args:['arg']}`},
		{"git", leaves("git-uri branch key-path destination-uri"), `{GitURI:'git-uri' Branch:'branch' KeyPath:'key-path' DestinationURI:'destination-uri'}`},
		{"ssh", leaves("host command arg"), `{Host:'host' Command:' command ' Args:[' arg '] PreserveArgs:true}`},
		{"ssh", leaves("args capture-output"), `{Args:[' args '] CaptureOutput:true}`},
		{"email", leaves("to cc bcc subject body content_type attachment"),
			`{To:'to' CC:'cc' BCC:'bcc' Subject:'subject' Body:'body' ContentType:'content_type' Attachment:'attachment'}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			body, err := hpdl.ParseAction("<" + c.name + ">" + c.content + "</" + c.name + ">")
			require.NoError(t, err)
			assert.Equal(t, c.want, summary(body))
		})
	}
}

func TestParseActionRefusesAnUnknownType(t *testing.T) {
	_, err := hpdl.ParseAction("<shel/>")
	assert.ErrorContains(t, err, `did you mean "shell"?`)
}
