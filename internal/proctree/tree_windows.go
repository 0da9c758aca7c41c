package proctree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func newDetachedAttributes() *syscall.SysProcAttr { return newProcessAttributes() }

// killTree kills a command that was not started by startTree, and is therefore not in a job object. taskkill follows
// parent process IDs, so it misses the children of a terminated process.
func killTree(root *os.Process) error {
	systemDirectory, err := windows.GetSystemDirectory()
	if err != nil {
		return root.Kill()
	}

	taskkill := exec.Command(filepath.Join(systemDirectory, "taskkill.exe"), "/T", "/F", "/PID", strconv.Itoa(root.Pid))
	if err := taskkill.Run(); err != nil {
		return root.Kill()
	}
	return nil
}

// startTree starts cmd in a job object that terminates when its last handle is closed. cmd starts suspended, so that it
// cannot create a process before it is in the job.
func startTree(cmd *exec.Cmd) (cleanup func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	cleanup = func() { _ = windows.CloseHandle(job) }

	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	cmd.Cancel = func() error { return errors.Join(cmd.Process.Kill(), windows.TerminateJobObject(job, 1)) }
	if err := cmd.Start(); err != nil {
		cleanup()
		return nil, err
	}

	if err := assignAndResume(job, cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		cleanup()
		return nil, err
	}
	return cleanup, nil
}

func assignAndResume(job windows.Handle, child *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}

	handleErr := child.WithHandle(func(process uintptr) {
		err = windows.AssignProcessToJobObject(job, windows.Handle(process))
		if err != nil {
			return
		}

		// os/exec does not expose the handle of the main thread, so resume the whole process.
		status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process)
		if status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(handleErr, err)
}
