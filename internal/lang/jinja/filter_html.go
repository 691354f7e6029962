package jinja

import (
	"net/url"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

func htmlFilters() table {
	return table{
		"escape":      unary(py.Escape),
		"forceescape": unary(func(v any) py.Markup { return py.Escape(py.Str(v)) }),
		"safe":        unary(func(v any) py.Markup { return py.Markup(py.Str(v)) }),
		"striptags":   unary(func(v any) string { return py.StripTags(py.Str(v)) }),
		"urlencode":   unary(urlEncode),
		"urlize":      def("trim_url_limit=None nofollow=False target=None rel=None extra_schemes=None", urlize),
		"xmlattr":     def("autospace=True", xmlAttributes),
	}
}

func urlEncode(v any) string {
	if isText(v) || !py.CanIter(v) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(py.Str(v)))
	}
	if dict, ok := v.(*value.Dict); ok {
		v = py.Items(dict)
	}
	var query []any
	for item := range py.Iter(v).All() {
		pair := py.Collect(item)
		if len(pair) != 2 {
			py.Raise("urlencode needs text, a mapping or pairs")
		}
		query = append(query, url.QueryEscape(value.Raw(py.Usable(pair[0])))+"="+url.QueryEscape(value.Raw(py.Usable(pair[1]))))
	}
	return py.Join(query, "&")
}

func xmlAttributes(r *run, p py.Params) any {
	var out strings.Builder
	for name, v := range py.Mapping(p[0]).All() {
		if v == nil || py.IsUndefined(v) {
			continue
		}
		if strings.ContainsAny(py.Str(name), " \t\n\r\f\v/>=") {
			py.Raise("%s cannot be the name of an attribute", value.Repr(name))
		}
		if out.Len() > 0 || p.Bool(1) {
			out.WriteByte(' ')
		}
		py.Write(&out, string(py.Escape(name)+`="`+py.Escape(v)+`"`))
	}
	return r.markup(out.String())
}
