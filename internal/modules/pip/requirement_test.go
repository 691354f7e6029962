package pip

import "testing"

func TestRequirementIsMet(t *testing.T) {
	installed := releases{"my-lib": {Version: "1.10.0+local"}, "early": {Version: "2.0rc1"}}
	for text, want := range map[string]bool{
		"My_Lib": true, "my.lib[extra]": true, "my-lib == 1.10": true, "my-lib>=1.9,<2": true, "my-lib==1.*": true,
		"my-lib~=1.4": true, "my-lib!=1.1.*": true, "my-lib<=1.10 ; os_name == 'posix'": true, "early==2.0rc1": true,
		"git+https://example.test/a.git#egg=my_lib": true,

		"other": false, "my-lib==1.1": false, "my-lib>1.10": false, "my-lib~=1.4.0": false, "my-lib==1.1.*": false,
		"my-lib=1.10": false, "early>=2.0": false, "early<2.0": false, "./my-lib": false, "my-lib.whl": false,
	} {
		if got := parseRequirement(text).metBy(installed); got != want {
			t.Errorf("%q is met: %v, want %v", text, got, want)
		}
	}
}
