package proctree

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// inspectProcess returns the arguments and the parent of process pid.
func inspectProcess(pid int) (args []string, parentPID int, err error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = windows.CloseHandle(process) }()

	var info windows.PROCESS_BASIC_INFORMATION
	err = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation,
		unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	if err != nil {
		return nil, 0, err
	}

	var commandLine struct {
		header windows.NTUnicodeString
		_      [1 << 15]uint16 // the text that header points to, at its maximum length
	}
	err = windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation,
		unsafe.Pointer(&commandLine), uint32(unsafe.Sizeof(commandLine)), nil)
	if err != nil {
		return nil, 0, err
	}

	args, err = windows.DecomposeCommandLine(commandLine.header.String())
	return args, int(info.InheritedFromUniqueProcessId), err
}
