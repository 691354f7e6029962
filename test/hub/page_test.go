package hub

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var screenshot = flag.String("screenshot", "", "write the page's picture for the docs to this file")

const pageTree = unlocked + `
-- srv/pillar/top.sls --
base: {"*": [folder]}
-- etc/salt/roster --
web1: {type: local, persist: true}
web2: {type: local, persist: true}
db1: {type: local}
-- srv/salt/site.sls --
site-settings:
  file.managed:
    - name: {{ pillar.dir }}/{{ grains.id }}.conf
    - contents: ["listen = 443", "workers = 8", "root = /srv/www"]
site-folder:
  file.exists: [{name: {{ pillar.dir }}}]
{% if grains.id == 'web2' %}
certificate:
  test.configurable_test_state: [{result: False}, {changes: False}, {comment: The certificate has expired.}]
{% endif %}
-- web1.conf --
listen = 80
workers = 8
root = /srv/www
-- web2.conf --
listen = 443
workers = 2
root = /srv/www
-- srv/salt/markup.sls --
"<img src=x onerror=document.title='run'>":
  file.managed:
    - name: {{ pillar.dir }}/web1.conf
    - contents: "<script>document.title='run'</script>"
`

func TestPage(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	s := newAPISite(t, pageTree, "http://127.0.0.1:0")
	secret := s.addUser(t, "ann", "--admin")
	s.write(t, "srv/pillar/folder.sls", fmt.Sprintf("dir: %q", s.dir))
	s.call(t, 0, "*", "test.ping")
	s.call(t, 20, "web*", "state.apply", "site")
	s.knock(t, "web3")
	s.knock(t, "web4")

	defer func() {
		if t.Failed() {
			t.Log("the page shows:\n" + b.evaluate("document.body.innerText"))
		}
	}()
	shows := func(selector, text string) {
		t.Helper()
		eventually(t, selector+" to show "+text, func() bool {
			return strings.Contains(b.evaluate(fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText)", selector)), text)
		})
	}
	click := func(selector string) {
		t.Helper()
		equal(t, b.evaluate(fmt.Sprintf("document.querySelector(%q).click()", selector)), "'undefined'")
	}
	logIn := func(password string) {
		b.evaluate(fmt.Sprintf("(login.username.value = 'ann', login.password.value = %q)", password))
		click("#login button")
	}
	b.send("Page.navigate", map[string]any{"url": s.base}, new(any))
	shows("#login", "Log in")
	logIn("wrong")
	shows("#problem", "wrong")
	logIn(secret)
	shows("#hosts", "db1\tin the roster\tsucceeded test.ping")
	shows("#hosts", "failed state.apply")
	shows("#hosts", "of which 2 connected")
	shows("#pending", s.key(t, "web3").Fingerprint)
	equal(t, b.evaluate("document.cookie"), "''")

	click("#pending .primary")
	shows("#hosts", "web3\tnot connected")
	equal(t, string(s.key(t, "web3").State+" "+s.key(t, "web4").State), "'accepted pending'")

	click("#jobs a")
	shows("#job .removed", "-listen = 80")
	shows("#job .added", "+workers = 8")
	shows("#job", "The certificate has expired.")
	if *screenshot != "" {
		var picture struct{ Data []byte }
		b.send("Page.captureScreenshot", map[string]any{}, &picture)
		must(t, os.WriteFile(*screenshot, picture.Data, 0o644))
	}

	// A new job shows by itself, and what its host says stays text.
	s.call(t, 0, "web1", "state.apply", "markup")
	shows("#jobs tbody tr:first-child", "state.apply\tweb1\t")
	click("#jobs a")
	shows("#job", "<img src=x onerror=")
	shows("#job .added", "+<script>document.title")
	equal(t, b.evaluate("[document.title, document.querySelectorAll('body img, body script').length]"), "'Pinch hub,0'")
	contains(t, b.evaluate("document.body.innerHTML = '<b>'"), "TrustedHTML")

	click("#logout")
	shows("#login", "Log in")
	lacks(t, b.evaluate("document.body.textContent"), "web1")
}
