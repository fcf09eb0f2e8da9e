package secret

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPropertyIsMaskedByName(t *testing.T) {
	for _, name := range strings.Fields(`password dbPassword PGPASSWORD db_passwd db.pwd DB_PASS ssl.keystore.pass db.password.prod
		password2 client-secret clientSecret oauth2.refresh.token GITHUB_TOKEN dfs.adls.oauth2.credential fs.s3a.access.key
		fs.s3a.secret.key fs.s3n.awsSecretAccessKey fs.s3a.server-side-encryption.key AWS_SECRET_ACCESS_KEY apikey privateKey
		fs.azure.account.key.data.blob.core.windows.net javax.jdo.option.ConnectionPassword ssl.keyPassphrase url.password`) {
		assert.Equal(t, Mask, Masker{}.Property(name, "x"), name)
	}
	for _, name := range strings.Fields(`passwordFile db.password.file password_path --password-alias mapreduce.map.output.key.class
		tokenizer bypass passes secretary hadoop.security.credential.provider.path oozie.credentials.skip key partition.key
		mapreduce.job.complete.cancel.delegation.tokens HADOOP_TOKEN_FILE_LOCATION private.key.path secretName monkey`) {
		assert.Equal(t, "x", Masker{}.Property(name, "x"), name)
	}
}

// In each of these, «» surround what must be hidden.
var patternCases = []string{
	`<hive2><password>«a b&amp;c»</password></hive2>`,
	`<h:password xmlns:h="u">«x»</h:password>`,
	`<password><![CDATA[«a<b»]]></password>`,
	"<name>db.password</name>\n  <value>«x y»</value><name>a</name><value>b</value>",
	`<name> fs.s3a.secret.key </name><value>«x»</value>`,
	`<command>import --password «x» --table t</command>`,
	`sqoop --password '«a b»' --password="«c\"d»" -Ddb.password=«e» f`,
	"<arg>--password</arg>\n<arg>«a b»</arg><arg>--table</arg><arg>t</arg>",
	`<argument>--token</argument><argument>«x»</argument>`,
	`<env-var>DB_PASSWORD=«a b;c»</env-var><env-var>A=b</env-var>`,
	"A=b\nDB_PASSWORD=«a b»\r\ndb.pwd = «c d»\nPWD=/home/me\n",
	`jdbc:hive2://h:10000/d;user=u;password=«x»;ssl=true`,
	`jdbc:mysql://h/d?password=«x»&amp;user=u`,
	`Server=s;PWD=«x»;`,
	`fatal: https://me:«p@ss»@example.org/r.git not found`,
	`bad request {"password": "«x»", 'token':'«y»', "n": 1`,
	`{"password": "«x»", "user":"u", "n":[1,{"api_key":"«y»"}]}`,
	`[{"name":"db.password","value":"«x»"},{"name":"a","value":"b"},{"value":"c"}]`,
	`["--password","«x»","--table","t"]`,
	`{"conf":"<password>«x»</password>"}`,

	`<password>${dbPassword}</password> --password ${pw} use.token=true`,
	`<credentials> <credential name="c" type="hcat"/> </credentials>`,
	`<password/><a>b</a> <password></password>`,
	`--password-file /user/me/pw --password --verbose`,
	`<arg>password</arg><arg>column</arg>`,
	`Invalid token: the password was wrong; ${token == 'a'}`,
	`hdfs://nn:8020/user/a@b ssh://git@host:22/r abfs://box@account.example/a`,
}

func TestTextIsMaskedByPattern(t *testing.T) {
	for _, marked := range patternCases {
		var want strings.Builder
		for part := range strings.SplitSeq(marked, "»") {
			shown, _, hidden := strings.Cut(part, "«")
			want.WriteString(shown)
			if hidden {
				want.WriteString(Mask)
			}
		}
		assert.Equal(t, want.String(), Masker{}.Text(strings.NewReplacer("«", "", "»", "").Replace(marked)))
	}
}

func TestPatternsAreFoundInsideEscapedJSON(t *testing.T) {
	payload, err := json.Marshal(map[string]string{"xml": "<arg>--password</arg>\n<arg>x</arg>"})
	require.NoError(t, err)
	assert.JSONEq(t, `{"xml": "<arg>--password</arg>\n<arg>*****</arg>"}`, Masker{}.Text(string(payload)))
}

func TestKnownValues(t *testing.T) {
	m := NewMasker(map[string]string{
		"a.password": "hunter22", "b.password": "hunter22-and-more",
		"c.password": "${elsewhere}", "elsewhere": "referred-to", "loop.password": "${loop.password}",
		"jdbc":       "jdbc:mysql://h/d?password=from-a-url",
		"d.password": "etl", "e.password": "Hadoop", "f.password": "analyst", "user.name": "analyst",
	})
	assert.Equal(t, "***** ***** ***** *****", m.Text("hunter22 hunter22-and-more referred-to from-a-url"))
	assert.Equal(t, "etl Hadoop analyst", m.Text("etl Hadoop analyst"), "short and common values stay")
	assert.Equal(t, Mask, m.Property("elsewhere", "referred-to"))
	assert.Equal(t, Mask, m.Property("d.password", "etl"))
}

func TestKnownValueIsHiddenHoweverItIsEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "Q" + rapid.StringMatching(`[a-c<>&"'\\/ é;=]{5,12}`).Draw(t, "value") + "Z"
		m := NewMasker(map[string]string{"password": value})
		var inXML strings.Builder
		require.NoError(t, xml.EscapeText(&inXML, []byte(value)))
		inJSON, err := json.Marshal([]string{value, inXML.String()})
		require.NoError(t, err)

		assert.Equal(t, "-p *****", m.Text("-p "+value))
		assert.Equal(t, "<arg>*****</arg>", m.Text("<arg>"+inXML.String()+"</arg>"))
		assert.Equal(t, `["*****","*****"]`, m.Text(string(inJSON)))
	})
}

func TestTextWithoutSecretsIsNotCopied(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() { Masker{}.Text(innocentXML) }))
}

var innocentXML = strings.Repeat("<property><name>mapred.input.dir</name><value>hdfs://nn:8020/data/in</value></property>\n", 100)

func BenchmarkTextWithoutSecrets(b *testing.B) {
	for name, m := range map[string]Masker{"zero": {}, "known": NewMasker(map[string]string{"password": "hunter22"})} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(innocentXML)))
			for b.Loop() {
				m.Text(innocentXML)
			}
		})
	}
}

func FuzzText(f *testing.F) {
	for _, text := range patternCases {
		f.Add(text)
	}
	m := NewMasker(map[string]string{"password": "hunter22"})
	f.Fuzz(func(t *testing.T, text string) {
		masked := m.Text(text)
		assert.NotContains(t, masked, "hunter22")
		if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			assert.True(t, json.Valid([]byte(masked)), masked)
		}
	})
}
