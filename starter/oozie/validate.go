package oozie

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"howdah/internal/wire"
)

func validateVerb() verb {
	return verb{
		name: "validate", operands: "FILE", short: "Have the server check a definition against its schema",
		long:    "FILE is on this machine, or is a URI that the server can read. 'howdah check' finds much more, and needs no server.",
		example: "  howdah validate workflow.xml\n  howdah validate hdfs://namenode/user/me/app/coordinator.xml",
		options: serverOptions, run: (*call).validate,
	}
}

func (c *call) validate() (err error) {
	if len(c.operands) != 1 {
		return errors.New("one file must be specified")
	}
	file := strings.TrimPrefix(c.operands[0], "file://")
	var content []byte
	if !strings.Contains(file, "://") {
		if file, err = filepath.Abs(file); err == nil {
			content, err = c.ReadFile(file)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		c.Say("Error: File does not exist : %s", file)
		return exitError
	}
	if err == nil {
		err = c.connect()
	}
	if err != nil {
		return err
	}
	r := post("v2/validate", "file", file, "user", c.jobUser())
	r.Body = string(content)
	err = show(c, r, func(reply struct{ Validate string }) { c.out.line(reply.Validate) })
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		// Here alone, Oozie does not put the code before the message.
		c.refused("", refusal)
		return exitError
	}
	return err
}
