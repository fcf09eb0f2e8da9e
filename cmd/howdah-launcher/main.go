// Command howdah-launcher runs one action's program for howdah. Installed beside howdah, it starts
// much sooner and takes less memory than howdah does in the same role.
package main

import (
	"os"

	"howdah/internal/launcher"
)

func main() {
	os.Exit(launcher.Main(os.Args[1:]))
}
