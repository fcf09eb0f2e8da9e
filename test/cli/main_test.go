package cli

import (
	"os"
	"testing"

	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
