package action

import (
	"strings"

	"howdah/internal/filesystem"
)

// yarnPrefix begins the address of a runner on YARN. The resource manager and the name node follow, with a space between.
const yarnPrefix = "yarn://"

// RunnerAddress says where an action's work runs. On YARN the attempt's state lies on the name node, so that is part of the
// address: on any other, the attempt would seem never to have run.
func RunnerAddress(resourceManager string, nameNode filesystem.Path) string {
	if resourceManager == "" || resourceManager == LocalRunner {
		return LocalRunner
	}
	return yarnPrefix + resourceManager + " " + nameNode.Root().String()
}

// OnYARN takes apart the address of a runner on YARN, and reports false for any other.
func OnYARN(address string) (resourceManager string, nameNode filesystem.Path, ok bool) {
	rest, ok := strings.CutPrefix(address, yarnPrefix)
	space := strings.LastIndexByte(rest, ' ')
	if !ok || space < 0 {
		return "", filesystem.Path{}, false
	}
	// A root that is missing stays zero, which means fs.defaultFS.
	nameNode, _ = filesystem.ParsePath(rest[space+1:])
	return rest[:space], nameNode, true
}
