package api

import (
	"embed"
	"net/http"
)

// contentPolicy lets nothing run or load but the page's own files, and has the browser refuse to parse text as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed app
var page embed.FS

// pageHandler serves the page's files, which hold no data, to anyone.
func pageHandler() http.Handler { return http.FileServerFS(page) }
