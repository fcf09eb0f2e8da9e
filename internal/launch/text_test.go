package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyNamedPiecesAreExpanded(t *testing.T) {
	text := Join(Literal("$HOME {{HOME}} "), Variable("HOME"), Literal(":"), FromNode(HadoopClassPath), InWorkDir(":", "a.jar"))
	values := map[NodeValue]string{WorkDir: "/work", HadoopClassPath: "$lib/*"}
	assert.Equal(t, "$HOME {{HOME}} <HOME>:$lib/*:/work/a.jar", text.Expand(values, func(name string) string { return "<" + name + ">" }))

	assert.True(t, Spec{Args: []Text{text}}.Uses(HadoopClassPath))
	assert.True(t, Spec{Env: map[string]Text{"CLASSPATH": text}}.Uses(HadoopClassPath))
	assert.False(t, Spec{Args: []Text{text, Literal(string(TokenFile))}}.Uses(TokenFile))
}
