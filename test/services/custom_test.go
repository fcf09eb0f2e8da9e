package services

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"howdah/internal/runner/runnertest"
	"howdah/test/harness"
)

func TestCustomAction(t *testing.T) {
	t.Parallel()
	wait, open := gate(t)
	dir := harness.Files(t, map[string]string{"greet.sh": `
case $(cat "$HOWDAH_ACTION_XML") in
*refuse*) printf 'noise\nhowdah-error: GREET01: nobody is home\n' >&2; exit 1 ;;
*crash*) exit 3 ;;
*slow*) echo ran >>"$(dirname "$0")/trace"; ` + wait + ` ;;
esac
echo "who=$(sed -n 's/.*<who>\(.*\)<\/who>.*/\1/p' "$HOWDAH_ACTION_XML")"
echo "facts=$HOWDAH_JOB_USER $HOWDAH_ACTION_NAME $HOWDAH_ACTION_TYPE $HOWDAH_ATTEMPT $(grep -c '<name>guest<' "$HOWDAH_JOB_XML")"
`})
	s := harness.StartServer(t, fmt.Sprintf("custom-actions: [{namespace: 'uri:example:Greet:1', program: sh, args: [%q]}]", filepath.Join(dir, "greet.sh")))
	const body = `<greet xmlns="uri:example:Greet:1"><who>${guest}</who></greet>`

	assert.Equal(t, map[string]string{"who": "Ada", "facts": "tester a greet 1 1"}, captured(t, perform(t, s, body, "guest=Ada")))
	assertError(t, perform(t, s, body, "guest=refuse"), "GREET01", "nobody is home")
	assertError(t, perform(t, s, body, "guest=crash"), "3", "status 3")

	id := s.Run(application(t, body), "guest=slow")
	runnertest.AwaitLine(t, filepath.Join(dir, "trace"))
	s.Kill()
	open()
	s.Start()
	_, actions := s.Finish(id)
	assert.Equal(t, "slow", captured(t, actions["a"])["who"])
	assert.Equal(t, "ran\n", read(t, dir, "trace"))
}
