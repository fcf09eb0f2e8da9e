package launcher

import "golang.org/x/sys/unix"

// macOS gives every orphan to launchd, so descendants must always be searched for.
const adoptsOrphans = false

func adoptOrphans() {}

func listProcesses() ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var all []process
	for i := range infos {
		if p, alive := describe(&infos[i]); alive {
			all = append(all, p)
		}
	}
	return all, nil
}

func inspect(pid int) (p process, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) (p process, alive bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	pid := int(info.Proc.P_pid)
	session, err := unix.Getsid(pid)
	if err != nil || pid == 0 || info.Proc.P_stat == zombie {
		return process{}, false
	}
	return process{pid: pid, parent: int(info.Eproc.Ppid), session: session, started: uint64(info.Proc.P_starttime.Nano())}, true
}

func hasEnvironment(pid int, entry string) bool {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return holdsEntry(block, entry)
}

// usesFolder cannot be answered without cgo.
func usesFolder(int, Folder) bool { return false }
