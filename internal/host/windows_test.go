package host

import "testing"

func TestWindowsNames(t *testing.T) {
	for _, name := range []string{"a.txt", ".hidden", "console", "com", "com10", "1", "lpt.1", "né e", "nullable.txt"} {
		if err := CheckWindowsName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"nul", "Con.txt", "aux .tar.gz", "COM1", "lpt³", "C:x", "a:$DATA", `a\b`, "a.", "a ", "a\n", "*"} {
		if CheckWindowsName(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
