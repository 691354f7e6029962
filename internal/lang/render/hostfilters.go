package render

import "github.com/pinch/pinch/internal/lang/value"

// hostFilter is a filter that looks at the host, which it does through Salt's functions.
type hostFilter func(*template, value.Args) any

var hostFilters = map[string]hostFilter{
	"which":        sameAs("cmd.which"),
	"file_hashsum": sameAs("file.get_hash"),
	"http_query":   sameAs("http.query"),
}

func sameAs(function string) hostFilter {
	return func(t *template, args value.Args) any { return t.function(function)(args) }
}
