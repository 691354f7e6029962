package winpath

import (
	"strings"
	"testing"
)

func TestPlacing(t *testing.T) {
	const before = `%SystemRoot%\;"C:\B";\\host\c`
	for _, c := range []struct {
		folder string
		index  *int
		want   string
	}{
		{`c:/b/`, nil, before}, {`%systemroot%`, new(0), before}, {`//host/c`, new(-1), before}, {`\\host\c`, new(9), before},
		{`D:\`, nil, before + `;D:\`}, {`D:\x\..\y`, new(-9), `D:\y;` + before},
		{`D:\y`, new(-2), `%SystemRoot%\;"C:\B";D:\y;\\host\c`},
		{`C:\B`, new(0), `C:\B;%SystemRoot%\;\\host\c`},
	} {
		after := split(before).with(c.folder, c.index)
		if got, again := strings.Join(after, ";"), strings.Join(after.with(c.folder, c.index), ";"); got != c.want || again != got {
			t.Errorf("%s gave %s, and then %s; want %s", c.folder, got, again, c.want)
		}
	}
}
