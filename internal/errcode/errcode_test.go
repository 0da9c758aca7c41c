package errcode

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestFromPreservesWrappedError(t *testing.T) {
	err := fmt.Errorf("line 3: %w", Errorf(NotFound, "open: %w", fs.ErrNotExist).WithHint("run %s", "init"))

	actual := From(err)
	if actual.Code != NotFound || actual.Hint != "run init" || actual.Message != err.Error() {
		t.Errorf("got %#v", actual)
	}
	if !errors.Is(actual, fs.ErrNotExist) {
		t.Error("the cause is no longer wrapped")
	}
}

func TestErrorWithoutCode(t *testing.T) {
	if !Is(fs.ErrPermission, StoreUnavailable) {
		t.Errorf("got %s, expected %s", From(fs.ErrPermission).Code, StoreUnavailable)
	}
	if From(nil) != nil || Is(nil, StoreUnavailable) {
		t.Error("a nil error has a code")
	}
}

func TestCodeStatus(t *testing.T) {
	for code, expected := range map[Code]Status{
		InvalidArgument:       StatusInvalid,
		LimitExceeded:         StatusInvalid,
		NotFound:              StatusRejected,
		InsufficientAuthority: StatusRejected,
		NotInitialized:        StatusFailed,
		UpgradeRequired:       StatusFailed,
		StoreUnavailable:      StatusFailed,
	} {
		if actual := code.Status(); actual != expected {
			t.Errorf("%s: got %s, expected %s", code, actual, expected)
		}
	}
}

func TestErrorfWrapsEveryCause(t *testing.T) {
	err := Errorf(NotFound, "open: %w; create: %w", fs.ErrNotExist, fs.ErrPermission)

	for _, cause := range []error{fs.ErrNotExist, fs.ErrPermission} {
		if !errors.Is(err, cause) {
			t.Errorf("%v does not wrap %v", err, cause)
		}
	}
}
