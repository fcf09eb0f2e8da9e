package yarn

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"howdah/internal/hadoop/rpc"
)

// The protocols themselves are tested on a real cluster, through the YARN runner.

func TestIDs(t *testing.T) {
	id, err := ParseApplicationID("application_1700000000000_0042")
	require.NoError(t, err)
	assert.Equal(t, "job_1700000000000_0042", id.JobID())
	assert.Negative(t, id.Compare(ApplicationID{id.Cluster, 10000}))
	assert.Negative(t, id.Compare(ApplicationID{id.Cluster + 1, 1}))
	assert.Equal(t, "container_1700000000000_0042_01_000003", containerID(id, 1, 3))
	assert.Equal(t, "container_e07_1700000000000_0042_02_000003", containerID(id, 2, 7<<40|3))
	for _, text := range []string{"", "job_1_0001", "application_1_0001.files", "application_1"} {
		_, err := ParseApplicationID(text)
		assert.Error(t, err, text)
	}
}

var (
	hdfsToken   = rpc.Token{Identifier: bytes.Repeat([]byte{7}, 300), Password: []byte("pw"), Kind: "HDFS_DELEGATION_TOKEN", Service: "nn:8020"}
	masterToken = rpc.Token{Identifier: []byte("id"), Password: []byte("key"), Kind: "YARN_AM_RM_TOKEN"}

	writableHDFS = "\x02nn" + "\x8e\x01\x2c" + string(hdfsToken.Identifier) + "\x02pw" + "\x15HDFS_DELEGATION_TOKEN" + "\x07nn:8020"
	writableFile = "HDTS\x00\x02" + writableHDFS + "\x00\x02id\x03key\x10YARN_AM_RM_TOKEN\x00" + "\x01\x01s\x06secret"
)

func protobufFile() []byte {
	entry := func(alias string, token rpc.Token) rpc.Message {
		return rpc.Message{}.Text(1, alias).Bytes(2, rpc.Message{}.Bytes(1, token.Identifier).Bytes(2, token.Password).Text(3, token.Kind).Text(4, token.Service))
	}
	return protowire.AppendBytes([]byte("HDTS\x01"),
		rpc.Message{}.Bytes(1, entry("nn", hdfsToken)).Bytes(1, entry("", masterToken)).Bytes(2, rpc.Message{}.Text(1, "s").Text(3, "secret")))
}

func TestATokenFileLosesOnlyTheMastersToken(t *testing.T) {
	for _, file := range [][]byte{[]byte(writableFile), protobufFile()} {
		credentials, err := ParseCredentials(file)
		require.NoError(t, err)
		token, err := credentials.TakeMasterToken()
		require.NoError(t, err)
		assert.Equal(t, masterToken, token)
		assert.Equal(t, "HDTS\x00\x01"+writableHDFS+"\x01\x01s\x06secret", string(credentials.Encode()))
		_, err = credentials.TakeMasterToken()
		assert.Error(t, err)

		for cut := range len(file) {
			_, err := ParseCredentials(file[:cut])
			assert.Error(t, err, "cut at %d", cut)
		}
	}
}

func FuzzParseCredentials(f *testing.F) {
	f.Add([]byte(writableFile))
	f.Add(protobufFile())
	f.Fuzz(func(t *testing.T, file []byte) {
		if credentials, err := ParseCredentials(file); err == nil {
			again, err := ParseCredentials(credentials.Encode())
			require.NoError(t, err)
			assert.Equal(t, credentials.Encode(), again.Encode())
		}
	})
}

func FuzzUnwrapLog(f *testing.F) {
	f.Add([]byte("End of LogType:stdout\n\nLogContents:\n"))
	f.Fuzz(func(t *testing.T, log []byte) {
		got, err := unwrapLog([]byte("LogType:stdout\nLogContents:\n" + string(log) + "End of LogType:stdout\n****\n"))
		require.NoError(t, err)
		assert.Equal(t, string(log), string(got))
	})
}
