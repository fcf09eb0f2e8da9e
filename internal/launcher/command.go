package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"howdah/internal/launch"
)

// defaultPath is searched if the launcher has no PATH.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

var errNotFound = errors.New("is neither in the working directory nor on the PATH; ship it with <file>, or install it")

func startCause(err error) launch.Cause {
	if errors.Is(err, errNotFound) || errors.Is(err, errNoJava) {
		return launch.CommandNotFound
	}
	return launch.CannotStart
}

// start returns the pid of the running command. Its output goes straight to files, so that no
// process can hold up the launcher by keeping a pipe open.
func (f Folder) start(spec launch.Spec, ownGroup bool) (pid int, err error) {
	searchPath := os.Getenv("PATH")
	if searchPath == "" {
		searchPath = defaultPath
	}
	values, err := f.nodeValues(spec)
	if err != nil {
		return 0, err
	}
	if spec.Java {
		if spec.Command, err = findJava(); err != nil {
			return 0, err
		}
	}
	searchPath = ".:" + searchPath
	program, err := lookUp(spec.Command, searchPath, f.WorkDir())
	if err != nil {
		return 0, err
	}
	if err := checkLineEnd(program); err != nil {
		return 0, err
	}
	argv := []string{spec.Command}
	for _, arg := range spec.Args {
		argv = append(argv, arg.Expand(values, os.Getenv))
	}
	attr := &syscall.ProcAttr{Dir: f.WorkDir(), Env: f.environment(spec, searchPath, values), Sys: &syscall.SysProcAttr{Setpgid: ownGroup}}
	const logFlags = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_APPEND
	for _, stream := range []struct {
		name  string
		flags int
	}{{os.DevNull, syscall.O_RDONLY}, {f.Stdout(), logFlags}, {f.Stderr(), logFlags}} {
		// These stay open until the launcher exits.
		fd, err := syscall.Open(stream.name, stream.flags|syscall.O_CLOEXEC, 0o600)
		if err != nil {
			return 0, fmt.Errorf("open %s: %w", stream.name, err)
		}
		attr.Files = append(attr.Files, uintptr(fd))
	}

	pid, err = syscall.ForkExec(program, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) && !bytes.ContainsRune(firstLine(program), 0) {
		// Java's ProcessBuilder hands a script with no #! line to sh.
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", program}, argv[1:]...), attr)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot run %q: %w", spec.Command, explain(program, err))
	}
	return pid, nil
}

// lookUp finds a command as Java does. It prefers an executable file, and otherwise returns the
// first that is not, so that starting it reports the denial.
func lookUp(command, searchPath, workDir string) (string, error) {
	dirs := filepath.SplitList(searchPath)
	if strings.Contains(command, "/") {
		dirs = []string{""}
	}
	denied := ""
	for _, dir := range dirs {
		name := filepath.Join(dir, command)
		if !filepath.IsAbs(name) {
			name = filepath.Join(workDir, name)
		}
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			continue
		}
		if unix.Access(name, unix.X_OK) == nil {
			return name, nil
		}
		if denied == "" {
			denied = name
		}
	}
	if denied == "" {
		return "", fmt.Errorf("the command %q %w", command, errNotFound)
	}
	return denied, nil
}

func (f Folder) environment(spec launch.Spec, searchPath string, values map[launch.NodeValue]string) []string {
	entries := map[string]string{}
	set := func(entry string) {
		name, _, _ := strings.Cut(entry, "=")
		entries[name] = entry
	}
	for _, entry := range os.Environ() {
		set(entry)
	}
	set("PATH=" + searchPath)
	set("PWD=" + f.WorkDir())
	for name, value := range spec.Env {
		set(name + "=" + value.Expand(values, os.Getenv))
	}
	set(f.Tag())
	return slices.Sorted(maps.Values(entries))
}

// explain names the real cause where the system's own word for it misleads.
func explain(program string, err error) error {
	line, isScript := bytes.CutPrefix(firstLine(program), []byte("#!"))
	switch {
	case errors.Is(err, syscall.E2BIG):
		return fmt.Errorf("%w; pass large values in a file", err)
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("%w; an argument or environment value may hold a NUL character", err)
	case !isScript || !errors.Is(err, syscall.ENOENT):
		return err
	}
	return fmt.Errorf("the interpreter in its #! line, %q, does not exist", bytes.TrimSpace(line))
}

// checkLineEnd refuses a script whose interpreter's name would end in a carriage return. It looks
// before starting, as "#!/usr/bin/env bash" does start, and then fails with an unreadable message.
func checkLineEnd(program string) error {
	line, isScript := bytes.CutPrefix(firstLine(program), []byte("#!"))
	line, hasReturn := bytes.CutSuffix(line, []byte("\r"))
	words := bytes.Fields(line)
	if isScript && hasReturn && (len(words) == 1 || len(words) == 2 && bytes.HasSuffix(words[0], []byte("/env"))) {
		return fmt.Errorf("cannot run %q: its #! line ends in a carriage return, as the script has Windows (CRLF) line ends; convert it with dos2unix",
			filepath.Base(program))
	}
	return nil
}

// firstLine returns the start of a file, or nothing if it cannot be read.
func firstLine(name string) []byte {
	head, _ := readPart(name, 0, 512)
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return line
}

func recordExit(result *launch.Result, status syscall.WaitStatus) {
	result.ExitCode = status.ExitStatus()
	if status.Signaled() {
		result.ExitCode, result.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
}
