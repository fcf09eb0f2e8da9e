package launcher

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// adoptsOrphans tells whether a launcher with no children is sure to have no descendants.
var adoptsOrphans bool

// adoptOrphans makes this process the parent of descendants whose own parent dies.
func adoptOrphans() {
	adoptsOrphans = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

func listProcesses() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, alive := inspect(pid); alive {
				all = append(all, p)
			}
		}
	}
	return all, nil
}

func inspect(pid int) (p process, alive bool) {
	// Places of the fields that follow the command's name; see proc_pid_stat(5).
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	stat, _ := os.ReadFile(procFile(pid, "stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started || fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1" {
		return process{}, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	return p, true
}

func hasEnvironment(pid int, entry string) bool {
	block, _ := os.ReadFile(procFile(pid, "environ"))
	return holdsEntry(block, entry)
}

// usesFolder recognises a process that has dropped its environment, by where it works or writes.
func usesFolder(pid int, folder Folder) bool {
	for _, link := range []string{"cwd", "fd/1", "fd/2"} {
		if target, _ := os.Readlink(procFile(pid, link)); strings.HasPrefix(target, string(folder)+"/") {
			return true
		}
	}
	return false
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
